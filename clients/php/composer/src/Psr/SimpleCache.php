<?php

declare(strict_types=1);

namespace Memlease\Psr;

use Memlease\Client;
use Psr\SimpleCache\CacheInterface;

/** A PSR-16 cache. Its parameters are untyped so that it fits every version of the interface. */
final class SimpleCache implements CacheInterface
{
    private readonly Keyspace $keys;

    /** With no namespace, clear() flushes the servers. */
    public function __construct(private readonly Client $client, string $namespace = '')
    {
        $this->keys = new Keyspace($client, $namespace);
    }

    /**
     * Returns the cached value, or loads and stores it under a lease.
     *
     * @param callable(): mixed $loader
     */
    public function getOrFill(string $key, int|\DateInterval|null $ttl, callable $loader): mixed
    {
        $id = $this->keys->id($key);
        $seconds = Keyspace::seconds($ttl);
        if ($seconds !== null && $seconds <= 0) {
            return $loader();
        }
        return $this->client->getOrFill($id, $seconds ?? 0, static fn (): mixed => $loader());
    }

    public function get(mixed $key, mixed $default = null): mixed
    {
        return $this->client->get($this->keys->id($key), $default);
    }

    public function has(mixed $key): bool
    {
        return $this->keys->has($key);
    }

    public function set(mixed $key, mixed $value, mixed $ttl = null): bool
    {
        return $this->keys->write([$this->keys->id($key) => $value], Keyspace::seconds($ttl));
    }

    public function delete(mixed $key): bool
    {
        return $this->client->invalidate($this->keys->id($key));
    }

    /** @return array<string, mixed> */
    public function getMultiple(mixed $keys, mixed $default = null): array
    {
        $ids = $this->keys->ids(self::iterable($keys));
        $found = $this->client->getMany($ids);
        $values = [];
        foreach ($ids as $key => $id) {
            $values[$key] = \array_key_exists($id, $found) ? $found[$id] : $default;
        }
        return $values;
    }

    public function setMultiple(mixed $values, mixed $ttl = null): bool
    {
        $byId = [];
        foreach (self::iterable($values) as $key => $value) {
            // PHP makes an int of an array's key that looks like one.
            $byId[$this->keys->id(\is_int($key) ? (string) $key : $key)] = $value;
        }
        return $this->keys->write($byId, Keyspace::seconds($ttl));
    }

    public function deleteMultiple(mixed $keys): bool
    {
        return $this->client->invalidate($this->keys->ids(self::iterable($keys)));
    }

    public function clear(): bool
    {
        return $this->keys->clear();
    }

    /** @return iterable<mixed, mixed> */
    private static function iterable(mixed $given): iterable
    {
        return is_iterable($given) ? $given : throw InvalidArgumentException::forType('Expected an iterable', $given);
    }
}
