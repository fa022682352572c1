<?php

declare(strict_types=1);

namespace Memlease\Laravel;

use Illuminate\Cache\TaggableStore;
use Illuminate\Cache\TagSet;
use Illuminate\Contracts\Cache\LockProvider;
use Memlease\Client;
use Memlease\KeyPrefix;
use Memlease\LeasedCalls;

/** Takes the place of MemcachedStore, with the same keys and values. */
final class MemleaseStore extends TaggableStore implements LockProvider
{
    /** @internal */
    public readonly LeasedCalls $calls;
    private KeyPrefix $prefix;

    /** @param string $clientPrefix What was php-memcached's OPT_PREFIX_KEY. */
    public function __construct(
        private readonly Client $client,
        string $prefix = '',
        private readonly string $clientPrefix = '',
    ) {
        $this->calls = new LeasedCalls($client);
        $this->setPrefix($prefix);
    }

    public function get(mixed $key): mixed
    {
        return $this->calls->get($this->prefix->apply((string) $key));
    }

    /**
     * @param array<string> $keys
     * @return array<string, mixed>
     */
    public function many(array $keys): array
    {
        $ids = [];
        foreach ($keys as $key) {
            $ids[$key] = $this->prefix->apply((string) $key);
        }
        $found = $this->calls->getMany($ids);
        foreach ($ids as $key => $id) {
            $ids[$key] = $found[$id] ?? null;
        }
        return $ids;
    }

    public function put(mixed $key, mixed $value, mixed $seconds): bool
    {
        return $this->calls->set($this->id($key), $value, self::ttl($seconds));
    }

    /** @param array<string, mixed> $values */
    public function putMany(array $values, mixed $seconds): bool
    {
        $ids = array_map($this->id(...), array_keys($values));
        return $this->calls->setMany(array_combine($ids, $values), self::ttl($seconds));
    }

    public function forever(mixed $key, mixed $value): bool
    {
        return $this->put($key, $value, 0);
    }

    public function add(mixed $key, mixed $value, mixed $seconds): bool
    {
        return $this->client->add($this->id($key), $value, self::ttl($seconds));
    }

    public function touch(mixed $key, mixed $seconds): bool
    {
        return $this->client->touch($this->id($key), self::ttl($seconds));
    }

    public function increment(mixed $key, mixed $value = 1): int|false
    {
        [$id, $by] = [$this->id($key), (int) $value];
        return $by < 0 ? $this->client->decrement($id, -$by) : $this->client->increment($id, $by);
    }

    public function decrement(mixed $key, mixed $value = 1): int|false
    {
        return $this->increment($key, -(int) $value);
    }

    public function forget(mixed $key): bool
    {
        return $this->client->delete($this->id($key));
    }

    /** As in MemcachedStore, this empties the servers, whatever the prefix. */
    public function flush(): bool
    {
        return $this->client->flush();
    }

    public function lock(mixed $name, mixed $seconds = 0, mixed $owner = null): MemleaseLock
    {
        return new MemleaseLock($this->client, $this->id($name), self::ttl($seconds), $owner);
    }

    public function restoreLock(mixed $name, mixed $owner): MemleaseLock
    {
        return $this->lock($name, 0, $owner);
    }

    public function tags(mixed $names): MemleaseTaggedCache
    {
        return new MemleaseTaggedCache($this, new TagSet($this, \is_array($names) ? $names : \func_get_args()));
    }

    public function getClient(): Client
    {
        return $this->client;
    }

    /** The key on the server. */
    public function id(mixed $key): string
    {
        return $this->prefix->apply((string) $key);
    }

    public function getPrefix(): string
    {
        return substr($this->prefix->prefix, \strlen($this->clientPrefix));
    }

    public function setPrefix(?string $prefix): void
    {
        $this->prefix = new KeyPrefix($this->clientPrefix . self::asLaravelWrites((string) $prefix));
    }

    /** Before version 11, Laravel put a colon after the prefix. Its own store says which this does. */
    private static function asLaravelWrites(string $prefix): string
    {
        $stock = (new \ReflectionClass(\Illuminate\Cache\MemcachedStore::class))->newInstanceWithoutConstructor();
        $stock->setPrefix($prefix);
        return $stock->getPrefix();
    }

    private static function ttl(mixed $seconds): int
    {
        return max((int) $seconds, 0);
    }
}
