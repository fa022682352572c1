<?php

declare(strict_types=1);

namespace Memlease\Laravel;

/**
 * Runs a repository's own remember() under a lease, so that its events and lifetimes stay Laravel's.
 *
 * @internal
 */
trait RemembersUnderLease
{
    public function remember(mixed $key, mixed $ttl, \Closure $callback): mixed
    {
        return $this->underLease($key, [$ttl], $callback);
    }

    public function rememberForever(mixed $key, \Closure $callback): mixed
    {
        return $this->underLease($key, null, $callback);
    }

    /** @param ?array{mixed} $ttl Null for rememberForever(). */
    private function underLease(mixed $key, ?array $ttl, \Closure $callback): mixed
    {
        $store = $this->store;
        $id = $store->id($this->itemKey($key instanceof \UnitEnum ? $key->value ?? $key->name : $key));
        if (!$store->calls->begin($id)) {
            return $callback(); // The call that is already loading the key will store it.
        }
        $load = static function () use ($store, $id, $callback): mixed {
            $store->calls->beforeLoading($id); // Laravel takes a cached null for a miss.
            return $callback();
        };
        try {
            return $ttl === null ? parent::rememberForever($key, $load) : parent::remember($key, $ttl[0], $load);
        } finally {
            $store->calls->end($id);
        }
    }
}
