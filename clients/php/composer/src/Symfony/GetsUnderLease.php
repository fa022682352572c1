<?php

declare(strict_types=1);

namespace Memlease\Symfony;

use Symfony\Component\Cache\CacheItem;

/**
 * Runs an adapter's own get() under a lease, so that its metadata and early expiry stay Symfony's.
 *
 * @internal
 */
trait GetsUnderLease
{
    /** @param ?array<mixed> $metadata */
    public function get(string $key, callable $callback, ?float $beta = null, ?array &$metadata = null): mixed
    {
        return $this->itemsPool()->underLease($key, function () use ($key, $callback, $beta, &$metadata): mixed {
            return parent::get($key, $callback, $beta, $metadata);
        });
    }

    abstract private function itemsPool(): MemleaseAdapter;

    /**
     * On a miss the lease keeps the herd away, so Symfony's file locks are left only for a value that
     * is computed again while it is still there.
     */
    private function guardCallbacks(): void
    {
        $withFileLock = $this->setCallbackWrapper(null);
        $this->setCallbackWrapper(
            static fn (callable $callback, CacheItem $item, bool &$save, self $pool, mixed ...$rest): mixed =>
                $pool->itemsPool()->beforeLoading($item)
                    ? $withFileLock($callback, $item, $save, $pool, ...$rest)
                    : $callback($item, $save),
        );
    }
}
