<?php

declare(strict_types=1);

namespace Memlease\Psr;

use Psr\Cache;
use Psr\SimpleCache;

final class InvalidArgumentException extends \InvalidArgumentException implements
    Cache\InvalidArgumentException,
    SimpleCache\InvalidArgumentException
{
    public static function forType(string $rule, mixed $given): self
    {
        return new self("$rule, not " . get_debug_type($given));
    }
}
