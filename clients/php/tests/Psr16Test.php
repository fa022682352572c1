<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Cache\IntegrationTests\SimpleCacheTest;
use Memlease\Psr\SimpleCache;

final class Psr16Test extends SimpleCacheTest
{
    use WithServer;

    public function createSimpleCache(): SimpleCache
    {
        return new SimpleCache($this->client(), 'tests');
    }
}
