<?php

declare(strict_types=1);

namespace Memlease\Psr;

use Memlease\Client;
use Psr\Cache\CacheItemInterface;
use Psr\Cache\CacheItemPoolInterface;

/** A PSR-6 pool. Its parameters are untyped so that it fits every version of the interface. */
final class CachePool implements CacheItemPoolInterface
{
    private readonly Keyspace $keys;
    /** @var array<string, CacheItem> By id. */
    private array $deferred = [];

    /** With no namespace, clear() flushes the servers. */
    public function __construct(private readonly Client $client, string $namespace = '')
    {
        $this->keys = new Keyspace($client, $namespace);
    }

    public function __destruct()
    {
        $this->commit();
    }

    /**
     * Returns the cached value, or stores what the callback returns under a lease.
     *
     * @param callable(CacheItem): mixed $callback It may set the item's lifetime.
     */
    public function get(string $key, callable $callback): mixed
    {
        $this->commitIfDeferred([$id = $this->keys->id($key)]);
        $lease = $this->client->lease($id);
        if ($lease->isHit()) {
            return $lease->get();
        }
        $item = new CacheItem($key, false, null);
        $value = $callback($item);
        $seconds = $item->secondsLeft();
        if ($seconds === null || $seconds > 0) {
            $lease->fill($value, $seconds ?? 0);
        }
        return $value;
    }

    public function getItem(mixed $key): CacheItem
    {
        return $this->fetch([$key])[0];
    }

    /**
     * @param array<mixed> $keys
     * @return iterable<string, CacheItem>
     */
    public function getItems(array $keys = []): iterable
    {
        return self::byKey($this->fetch($keys));
    }

    public function hasItem(mixed $key): bool
    {
        $this->commitIfDeferred([$this->keys->id($key)]);
        return $this->keys->has($key);
    }

    public function save(CacheItemInterface $item): bool
    {
        return $this->saveDeferred($item) && $this->commit();
    }

    public function saveDeferred(CacheItemInterface $item): bool
    {
        if (!$item instanceof CacheItem) {
            return false;
        }
        $this->deferred[$this->keys->id($item->getKey())] = clone $item;
        return true;
    }

    public function commit(): bool
    {
        $bySeconds = [];
        foreach ($this->deferred as $id => $item) {
            $bySeconds[$item->secondsLeft() ?? 'no end'][$id] = $item->get();
        }
        $this->deferred = [];
        $succeeded = true;
        foreach ($bySeconds as $seconds => $values) {
            $succeeded = $this->keys->write($values, \is_int($seconds) ? $seconds : null) && $succeeded;
        }
        return $succeeded;
    }

    public function deleteItem(mixed $key): bool
    {
        return $this->deleteItems([$key]);
    }

    /** @param array<mixed> $keys */
    public function deleteItems(array $keys): bool
    {
        $ids = $this->keys->ids($keys);
        $this->deferred = array_diff_key($this->deferred, array_flip($ids));
        return $this->client->invalidate($ids);
    }

    public function clear(): bool
    {
        $this->deferred = [];
        return $this->keys->clear();
    }

    /**
     * @param array<mixed> $keys
     * @return list<CacheItem>
     */
    private function fetch(array $keys): array
    {
        $this->commitIfDeferred($ids = $this->keys->ids($keys));
        $found = $this->client->getMany($ids);
        $items = [];
        foreach ($ids as $key => $id) {
            $items[] = new CacheItem((string) $key, \array_key_exists($id, $found), $found[$id] ?? null);
        }
        return $items;
    }

    /** @param array<string> $ids */
    private function commitIfDeferred(array $ids): void
    {
        if ($this->deferred !== [] && array_intersect_key(array_flip($ids), $this->deferred) !== []) {
            $this->commit();
        }
    }

    /**
     * An array would turn the key "7" into an int.
     *
     * @param list<CacheItem> $items
     * @return \Generator<string, CacheItem>
     */
    private static function byKey(array $items): \Generator
    {
        foreach ($items as $item) {
            yield $item->getKey() => $item;
        }
    }
}
