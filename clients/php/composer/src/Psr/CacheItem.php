<?php

declare(strict_types=1);

namespace Memlease\Psr;

use Psr\Cache\CacheItemInterface;

final class CacheItem implements CacheItemInterface
{
    private ?float $expiry = null;

    /** @internal Items come from CachePool. */
    public function __construct(private readonly string $key, private readonly bool $isHit, private mixed $value)
    {
    }

    public function getKey(): string
    {
        return $this->key;
    }

    public function get(): mixed
    {
        return $this->value;
    }

    public function isHit(): bool
    {
        return $this->isHit;
    }

    public function set(mixed $value): static
    {
        $this->value = $value;
        return $this;
    }

    public function expiresAt(mixed $expiration): static
    {
        if ($expiration !== null && !$expiration instanceof \DateTimeInterface) {
            throw InvalidArgumentException::forType('An expiry must be a DateTimeInterface or null', $expiration);
        }
        $this->expiry = $expiration === null ? null : (float) $expiration->format('U.u');
        return $this;
    }

    public function expiresAfter(mixed $time): static
    {
        $seconds = Keyspace::seconds($time);
        $this->expiry = $seconds === null ? null : microtime(true) + $seconds;
        return $this;
    }

    /**
     * Null for no end. Servers count whole seconds, so this rounds down, but for a tenth of a
     * second that keeps expiresAfter(1) from becoming 0.
     *
     * @internal
     */
    public function secondsLeft(): ?int
    {
        return $this->expiry === null ? null : (int) min($this->expiry - microtime(true) + 0.1, 2 ** 40);
    }
}
