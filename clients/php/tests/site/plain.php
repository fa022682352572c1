<?php

declare(strict_types=1);

// Requests that use the extension alone, most of which die with a lease.

$cache = new Memlease\Client([$_GET['server']], ['timeout_ms' => 30_000]);

$die = match ($_GET['death'] ?? '') {
    'exit' => fn () => exit(),
    'exception' => fn () => throw new RuntimeException(),
    'memory' => fn () => str_repeat('x', 1 << 30),
    'time' => function () {
        set_time_limit(1);
        while (true) {
            continue;
        }
    },
    '' => fn () => 'loaded',
};

$held = $cache->lease('held');
$cache->getOrFillMany(['a', 'b'], 0, fn () => ['a' => $cache->getOrFill('c', 0, $die)]);
echo getmypid();
