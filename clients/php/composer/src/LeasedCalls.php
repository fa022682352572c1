<?php

declare(strict_types=1);

namespace Memlease;

/**
 * Puts a framework's own "read, load, write" under a lease, without knowing how it is written.
 *
 * Between begin() and end(), the first read of a key takes the lease and the first write fills
 * it. Other keys are read and written plainly.
 *
 * @internal
 */
final class LeasedCalls
{
    private const UNREAD = 1;

    /** @var array<string, self::UNREAD|Lease|array{written: mixed}> */
    private array $loading = [];

    public function __construct(private readonly Client $client)
    {
    }

    /** Returns false if the key is being loaded already. Otherwise end() must follow. */
    public function begin(string $key): bool
    {
        if (isset($this->loading[$key])) {
            return false;
        }
        $this->loading[$key] = self::UNREAD;
        return true;
    }

    /** Gives back a lease that was not filled. */
    public function end(string $key): void
    {
        unset($this->loading[$key]);
    }

    /**
     * Call this before the loader. If the framework is loading although it found a value, the new
     * value may replace only the one that is there now. Returns whether that is the case.
     */
    public function beforeLoading(string $key): bool
    {
        $lease = $this->loading[$key] ?? null;
        if (!$lease instanceof Lease || !$lease->isHit()) {
            return false;
        }
        $this->loading[$key] = $this->client->refresh($key);
        return true;
    }

    /** Null for a miss. */
    public function get(string $key): mixed
    {
        if (($this->loading[$key] ?? null) !== self::UNREAD) {
            return $this->client->get($key);
        }
        $lease = $this->client->lease($key);
        $this->loading[$key] = $lease;
        return $lease->get();
    }

    /**
     * @param array<string> $keys
     * @return array<string, mixed> Misses are left out, or null.
     */
    public function getMany(array $keys): array
    {
        $values = [];
        foreach ($this->loading as $key => $state) {
            if ($state === self::UNREAD && ($at = array_search((string) $key, $keys, true)) !== false) {
                $values[$key] = $this->get($keys[$at]);
                unset($keys[$at]);
            }
        }
        return $keys === [] ? $values : $this->client->getMany($keys) + $values;
    }

    /** A fill that is refused has done its job, so it counts as a success. */
    public function set(string $key, mixed $value, int $ttl): bool
    {
        $state = $this->loading[$key] ?? self::UNREAD;
        if ($state === self::UNREAD) {
            return $this->client->set($key, $value, $ttl);
        }
        if (!$state instanceof Lease) {
            // The loader wrote the key itself. Nothing guards another value, so then neither stays.
            return $state['written'] === $value || $this->client->invalidate($key);
        }
        $this->loading[$key] = ['written' => $value];
        $state->fill($value, $ttl);
        return true;
    }

    /** @param array<string, mixed> $values */
    public function setMany(array $values, int $ttl): bool
    {
        $succeeded = true;
        foreach (array_keys(array_intersect_key($this->loading, $values)) as $key) {
            $succeeded = $this->set((string) $key, $values[$key], $ttl) && $succeeded;
            unset($values[$key]);
        }
        return ($values === [] || $this->client->setMany($values, $ttl)) && $succeeded;
    }
}
