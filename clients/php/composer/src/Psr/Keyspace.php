<?php

declare(strict_types=1);

namespace Memlease\Psr;

use Memlease\Client;
use Memlease\KeyPrefix;

/**
 * The keys of one namespace, under the rules that PSR-6 and PSR-16 share.
 *
 * @internal
 */
final class Keyspace
{
    private const RESERVED = '{}()/\@:';

    private readonly KeyPrefix $prefix;

    public function __construct(private readonly Client $client, string $namespace)
    {
        $this->prefix = new KeyPrefix($namespace === '' ? '' : self::checked($namespace) . ':');
    }

    /** The key on the server. */
    public function id(mixed $key): string
    {
        return $this->prefix->apply(self::checked($key));
    }

    /**
     * @param iterable<mixed> $keys
     * @return array<string, string> The ids, by key.
     */
    public function ids(iterable $keys): array
    {
        $ids = [];
        foreach ($keys as $key) {
            $ids[$key = self::checked($key)] = $this->prefix->apply($key);
        }
        return $ids;
    }

    public function has(mixed $key): bool
    {
        return $this->client->get($this->id($key), $this) !== $this;
    }

    /**
     * @param array<string, mixed> $values By id.
     * @param ?int $seconds Null for no end. Values whose time is already over are deleted.
     */
    public function write(array $values, ?int $seconds): bool
    {
        if ($seconds !== null && $seconds <= 0) {
            return $this->client->invalidate(array_keys($values));
        }
        return $this->client->setMany($values, $seconds ?? 0);
    }

    public function clear(): bool
    {
        $prefix = $this->prefix->prefix;
        return $prefix === '' ? $this->client->flush() : $this->client->deletePrefix($prefix);
    }

    public static function seconds(mixed $ttl): ?int
    {
        if ($ttl === null || \is_int($ttl)) {
            return $ttl;
        }
        if (!$ttl instanceof \DateInterval) {
            throw InvalidArgumentException::forType('A lifetime must be an int, a DateInterval or null', $ttl);
        }
        $now = new \DateTimeImmutable();
        return $now->add($ttl)->getTimestamp() - $now->getTimestamp();
    }

    private static function checked(mixed $key): string
    {
        if (!\is_string($key)) {
            throw InvalidArgumentException::forType('A key must be a string', $key);
        }
        if ($key === '' || strpbrk($key, self::RESERVED) !== false) {
            throw new InvalidArgumentException('A key must not be empty, nor hold any of ' . self::RESERVED);
        }
        return $key;
    }
}
