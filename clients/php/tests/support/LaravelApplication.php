<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Illuminate\Cache\CacheServiceProvider;
use Illuminate\Config\Repository;
use Illuminate\Foundation\Application;
use Illuminate\Support\Facades\Facade;

final class LaravelApplication
{
    /** Boots one with this config/cache.php, and the providers that Laravel finds in our package. */
    public static function boot(array $cache): Application
    {
        $app = new Application(sys_get_temp_dir());
        $app->instance('config', new Repository(['cache' => $cache + ['prefix' => 'shop']]));
        Facade::clearResolvedInstances();
        Facade::setFacadeApplication($app);
        $package = json_decode(file_get_contents(__DIR__ . '/../../composer/composer.json'), true);
        array_map($app->register(...), [CacheServiceProvider::class, ...$package['extra']['laravel']['providers']]);
        $app->boot();
        return $app;
    }

    /** The store "memcached" as Laravel ships it. */
    public static function stockStore(array $ports): array
    {
        return [
            'driver' => 'memcached',
            'persistent_id' => null,
            'sasl' => [null, null],
            'options' => [],
            'servers' => array_map(fn ($port) => ['host' => '127.0.0.1', 'port' => $port, 'weight' => 100], $ports),
        ];
    }
}
