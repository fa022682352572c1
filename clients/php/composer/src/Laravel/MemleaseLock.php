<?php

declare(strict_types=1);

namespace Memlease\Laravel;

use Illuminate\Cache\Lock;
use Memlease\Client;

/** The same item as a MemcachedLock, so that the two exclude each other. It never uses the gutter. */
final class MemleaseLock extends Lock
{
    public function __construct(private readonly Client $client, string $name, int $seconds, ?string $owner = null)
    {
        parent::__construct($name, $seconds, $owner);
    }

    public function acquire(): bool
    {
        return $this->client->add($this->name, $this->owner, $this->seconds);
    }

    public function release(): bool
    {
        return $this->isOwnedByCurrentProcess() && $this->client->delete($this->name);
    }

    public function forceRelease(): void
    {
        $this->client->delete($this->name);
    }

    protected function getCurrentOwner(): mixed
    {
        return $this->client->gets($this->name)['value'] ?? null;
    }
}
