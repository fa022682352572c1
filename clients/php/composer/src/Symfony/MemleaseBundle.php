<?php

declare(strict_types=1);

namespace Memlease\Symfony;

use Symfony\Component\DependencyInjection\Compiler\PassConfig;
use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\DependencyInjection\Reference;
use Symfony\Component\HttpKernel\Bundle\Bundle;

/** Adds cache.adapter.memlease, which reaches the servers of the memcached provider. */
final class MemleaseBundle extends Bundle
{
    public function build(ContainerBuilder $container): void
    {
        $container->register('cache.adapter.memlease', MemleaseAdapter::class)
            ->setAbstract(true)
            ->setArguments([null, '', 0, new Reference('cache.default_marshaller')])
            ->addMethodCall('setLogger', [new Reference('logger', ContainerBuilder::IGNORE_ON_INVALID_REFERENCE)])
            ->addTag('monolog.logger', ['channel' => 'cache'])
            ->addTag('cache.pool', [
                'provider' => 'cache.default_memcached_provider',
                'clearer' => 'cache.default_clearer',
                'reset' => 'reset',
            ]);
        // After the profiler has wrapped the pools.
        $container->addCompilerPass(new PoolWiringPass(), PassConfig::TYPE_BEFORE_REMOVING, -16);
    }
}
