<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Cache\IntegrationTests\CachePoolTest;
use Memlease\Psr\CachePool;

final class Psr6Test extends CachePoolTest
{
    use WithServer;

    public function createCachePool(): CachePool
    {
        return new CachePool($this->client(), 'tests');
    }
}
