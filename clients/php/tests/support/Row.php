<?php

declare(strict_types=1);

namespace Memlease\Tests;

final class Row
{
    public static ?\Closure $onWakeUp = null;

    public function __construct(public int $id = 7)
    {
    }

    public function __wakeup(): void
    {
        self::$onWakeUp?->__invoke();
    }
}
