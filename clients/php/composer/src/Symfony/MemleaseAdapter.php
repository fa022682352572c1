<?php

declare(strict_types=1);

namespace Memlease\Symfony;

use Memlease\Client;
use Memlease\LeasedCalls;
use Symfony\Component\Cache\Adapter\AbstractAdapter;
use Symfony\Component\Cache\CacheItem;
use Symfony\Component\Cache\Marshaller\DefaultMarshaller;
use Symfony\Component\Cache\Marshaller\MarshallerInterface;

/**
 * Takes the place of MemcachedAdapter, and runs get($key, $callback) under a lease.
 *
 * It clears a namespace by a prefix delete. MemcachedAdapter keeps a version under one key instead,
 * and loses the whole pool with that key's server. enableVersioning() gives its keys and its way.
 */
final class MemleaseAdapter extends AbstractAdapter
{
    use GetsUnderLease;

    // As in MemcachedAdapter, white space becomes characters that PSR-6 keeps out of keys.
    private const WHITE_SPACE = " \n\r\t\v\f\0";
    private const STAND_INS = '@()\{}/';

    private readonly LeasedCalls $calls;
    private readonly MarshallerInterface $marshaller;

    public function __construct(
        private readonly Client $client,
        string $namespace = '',
        int $defaultLifetime = 0,
        ?MarshallerInterface $marshaller = null,
    ) {
        $this->maxIdLength = 250;
        parent::__construct($namespace, $defaultLifetime);
        $this->calls = new LeasedCalls($client);
        $this->marshaller = $marshaller ?? new DefaultMarshaller();
        $this->guardCallbacks();
    }

    /** @internal */
    public function underLease(string $key, \Closure $readThrough): mixed
    {
        if (!$this->calls->begin($id = self::encode($this->getId($key)))) {
            return $readThrough();
        }
        try {
            return $readThrough();
        } finally {
            $this->calls->end($id);
        }
    }

    /**
     * Call this before an item's callback. Returns whether the item is still in the cache.
     *
     * @internal
     */
    public function beforeLoading(CacheItem $item): bool
    {
        return $this->calls->beforeLoading(self::encode($this->getId($item->getKey())));
    }

    /**
     * @param array<string> $ids
     * @return array<string, mixed>
     */
    protected function doFetch(array $ids): iterable
    {
        $keys = array_map(self::encode(...), $ids);
        $found = $this->calls->getMany($keys);
        $values = [];
        foreach ($ids as $at => $id) {
            $bytes = $found[$keys[$at]] ?? null;
            try {
                if (\is_string($bytes)) {
                    $values[$id] = @$this->marshaller->unmarshall($bytes);
                }
            } catch (\Exception $error) {
                $context = ['key' => $id, 'exception' => $error];
                CacheItem::log($this->logger, 'Failed to decode key "{key}": ' . $error->getMessage(), $context);
            }
        }
        return $values;
    }

    protected function doHave(string $id): bool
    {
        return \is_string($this->client->get(self::encode($id)));
    }

    /**
     * @param array<string, mixed> $values
     * @return array<string> The ids that may not have been saved.
     */
    protected function doSave(array $values, int $lifetime): array
    {
        $failed = [];
        $byKey = [];
        foreach ($this->marshaller->marshall($values, $failed) as $id => $bytes) {
            $byKey[self::encode((string) $id)] = $bytes;
        }
        return $this->calls->setMany($byKey, $lifetime) ? $failed ?? [] : array_map('strval', array_keys($values));
    }

    /** @param array<string> $ids */
    protected function doDelete(array $ids): bool
    {
        return $this->client->invalidate(array_map(self::encode(...), $ids));
    }

    protected function doClear(string $namespace): bool
    {
        return $namespace === '' ? $this->client->flush() : $this->client->deletePrefix(self::encode($namespace));
    }

    private function itemsPool(): self
    {
        return $this;
    }

    private static function encode(string $id): string
    {
        return strtr($id, self::WHITE_SPACE, self::STAND_INS);
    }
}
