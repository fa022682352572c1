<?php

declare(strict_types=1);

namespace Memlease\Laravel;

use Illuminate\Cache\TaggedCache;

final class MemleaseTaggedCache extends TaggedCache
{
    use RemembersUnderLease {
        underLease as private underLeaseOfItemKey;
    }

    /** The tags' part of each key, in a copy that serves one call. */
    private ?string $fixedNamespace = null;

    protected function itemKey(mixed $key): string
    {
        return $this->fixedNamespace === null ? parent::itemKey($key) : $this->fixedNamespace . $key;
    }

    /**
     * Flushing a tag renames its keys, and the value must go where the lease was taken.
     *
     * @param ?array{mixed} $ttl
     */
    private function underLease(mixed $key, ?array $ttl, \Closure $callback): mixed
    {
        $copy = clone $this;
        $copy->fixedNamespace = parent::itemKey('');
        return $copy->underLeaseOfItemKey($key, $ttl, $callback);
    }
}
