<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Cache\IntegrationTests\CachePoolTest;
use Memlease\Symfony\MemleaseAdapter;

final class SymfonyPsr6Test extends CachePoolTest
{
    use WithServer;

    public function createCachePool(): MemleaseAdapter
    {
        return new MemleaseAdapter($this->client(), 'tests');
    }
}
