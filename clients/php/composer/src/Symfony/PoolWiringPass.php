<?php

declare(strict_types=1);

namespace Memlease\Symfony;

use Memlease\Client;
use Symfony\Component\Cache\Adapter\AbstractAdapter;
use Symfony\Component\Cache\Adapter\TagAwareAdapter;
use Symfony\Component\Cache\Adapter\TraceableAdapter;
use Symfony\Component\DependencyInjection\Compiler\AbstractRecursivePass;
use Symfony\Component\DependencyInjection\Definition;
use Symfony\Component\DependencyInjection\Reference;

/**
 * Mends what FrameworkBundle wires for our pools: it makes a \Memcached of their DSN, and wraps
 * those with tags in an adapter that takes no lease.
 *
 * @internal
 */
final class PoolWiringPass extends AbstractRecursivePass
{
    protected function processValue(mixed $value, bool $isRoot = false): mixed
    {
        if ($value instanceof Definition && !$value->isAbstract()) {
            match ($value->getClass()) {
                MemleaseAdapter::class => $this->giveClient($value),
                TagAwareAdapter::class => $this->giveLeases($value),
                default => null,
            };
        }
        return parent::processValue($value, $isRoot);
    }

    private function giveClient(Definition $pool): void
    {
        $provider = $this->firstArgumentOf($pool);
        if ($provider?->getFactory() === [AbstractAdapter::class, 'createConnection']) {
            $client = new Definition(Client::class, [$provider->getArgument(0)]);
            $pool->replaceArgument(0, $client->setFactory([Dsn::class, 'connect']));
        }
    }

    private function giveLeases(Definition $tagAware): void
    {
        $wrapped = $this->firstArgumentOf($tagAware);
        $holder = $wrapped?->getClass() === TraceableAdapter::class ? $wrapped : $tagAware;
        if ($this->firstArgumentOf($holder)?->getClass() === MemleaseAdapter::class) {
            $tagAware->setClass(MemleaseTagAwareAdapter::class)->replaceArgument(0, $holder->getArgument(0));
        }
    }

    private function firstArgumentOf(Definition $definition): ?Definition
    {
        $argument = $definition->getArguments()[0] ?? null;
        if ($argument instanceof Reference && $this->container?->has((string) $argument)) {
            return $this->container->findDefinition((string) $argument);
        }
        return $argument instanceof Definition ? $argument : null;
    }
}
