<?php

/**
 * The extension's classes. generated/memlease_arginfo.h is made from this file by PHP's gen_stub.php.
 *
 * A lifetime is in seconds from now, and 0 is no end. A key has 1 to 250 bytes, with no space, CR,
 * LF or NUL. A bad key, lifetime or option is an \InvalidArgumentException. A failed server is never
 * an exception: a read misses, a write returns false, and lastError() says why.
 *
 * @generate-class-entries
 */

namespace Memlease;

/**
 * @strict-properties
 * @not-serializable
 */
final class Client
{
    /**
     * Clients made with the same arguments share their connections, in this request and later ones.
     *
     * @phpstan-param array<string|array{address: string, weight?: int}>|string $servers Or a pool file's path.
     * @phpstan-param array<string, mixed> $options
     */
    public function __construct(array|string $servers, array $options = []) {}

    /**
     * Returns the cached value, or loads and stores it under a lease, or waits for whoever holds it.
     *
     * @phpstan-param callable(): mixed $loader It may take a bool: whether it must read the primary database.
     */
    public function getOrFill(string $key, int $ttl, callable $loader): mixed {}

    /**
     * The same for many keys. A key that the loader leaves out is cached as null.
     *
     * @phpstan-param array<string|int> $keys
     * @phpstan-param callable(list<string>, bool): array<mixed> $loader Returns the keys' values, by key.
     * @phpstan-return array<string, mixed> In the order of the keys.
     */
    public function getOrFillMany(array $keys, int $ttl, callable $loader): array {}

    /** The first half of getOrFill(): the value, or the right to fill the key. */
    public function lease(string $key): Lease {}

    /** The right to replace the key's value unless it changes first. Others go on reading it. */
    public function refresh(string $key): Lease {}

    /**
     * Says that the keys' rows have changed. Returns whether every server has heard.
     *
     * @phpstan-param array<string|int>|string $keys
     */
    public function invalidate(array|string $keys): bool {}

    public function get(string $key, mixed $default = null): mixed {}

    /**
     * @phpstan-param array<string|int> $keys
     * @phpstan-return array<string, mixed> The keys that were found, in their order.
     */
    public function getMany(array $keys): array {}

    /** @phpstan-return array{value: mixed, cas: int}|null */
    public function gets(string $key): ?array {}

    public function set(string $key, mixed $value, int $ttl = 0): bool {}

    /** @phpstan-param array<mixed> $values By key. */
    public function setMany(array $values, int $ttl = 0): bool {}

    public function add(string $key, mixed $value, int $ttl = 0): bool {}

    public function replace(string $key, mixed $value, int $ttl = 0): bool {}

    public function cas(string $key, mixed $value, int $cas, int $ttl = 0): bool {}

    public function increment(string $key, int $by = 1): int|false {}

    /** It stops at 0. */
    public function decrement(string $key, int $by = 1): int|false {}

    public function touch(string $key, int $ttl): bool {}

    /** As invalidate(), but returns whether there was an item, and sets no remote marker. */
    public function delete(string $key): bool {}

    public function deletePrefix(string $prefix): bool {}

    public function flush(): bool {}

    /** Why this object's last write, or gets(), failed. Null if the server gave its answer. */
    public function lastError(): ?string {}
}

/**
 * One that is not filled is given back when the object goes, at the latest with its request.
 *
 * @strict-properties
 * @not-serializable
 */
final class Lease
{
    private mixed $value = null;

    private function __construct() {}

    public function isHit(): bool {}

    /** Null unless it is a hit. */
    public function get(): mixed {}

    /** Whether the key was written so lately that the value must come from the primary database. */
    public function needsPrimary(): bool {}

    /** Returns whether the value was stored. It is not if the key has been written meanwhile. */
    public function fill(mixed $value, int $ttl = 0): bool {}

    public function release(): void {}
}

/** @internal The extension's unserialize_callback_func. */
function refuse_unknown_class(string $name): void {}
