<?php

declare(strict_types=1);

namespace Memlease;

/**
 * Makes a server's keys of an application's, which may be longer or hold white space.
 *
 * @internal
 */
final class KeyPrefix
{
    private const MAX_KEY_BYTES = 250;
    private const UNSENDABLE = " \r\n\0";
    private const HASHED_BYTES = 65;

    public function __construct(public readonly string $prefix)
    {
        $room = self::MAX_KEY_BYTES - self::HASHED_BYTES;
        if (\strlen($prefix) > $room || strpbrk($prefix, self::UNSENDABLE) !== false) {
            throw new \InvalidArgumentException("A key prefix has at most $room bytes, and no white space");
        }
    }

    /** A key that cannot be sent is replaced by its hash, and no other is changed. */
    public function apply(string $key): string
    {
        $whole = $this->prefix . $key;
        if ($whole !== '' && \strlen($whole) <= self::MAX_KEY_BYTES && strpbrk($key, self::UNSENDABLE) === false) {
            return $whole;
        }
        return $this->prefix . '@' . hash('sha256', $key);
    }
}
