<?php

declare(strict_types=1);

namespace Memlease\Laravel;

use Illuminate\Cache\CacheManager;
use Illuminate\Contracts\Container\Container;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Support\ServiceProvider;

/** Adds the driver "memlease", and a store of that name on the servers of the store "memcached". */
final class MemleaseServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        $settings = $this->app->make('config');
        $settings->set(
            'cache.stores.memlease',
            $settings->get('cache.stores.memlease', [])
                + ['driver' => 'memlease']
                + $settings->get('cache.stores.memcached', []),
        );
        // Laravel binds the closure that it is given to the manager, so that cannot be one of our methods.
        $repository = self::repository(...);
        $this->callAfterResolving('cache', function (CacheManager $manager) use ($repository): void {
            $manager->extend('memlease', fn (Container $app, array $config) => $repository($app, $config));
        });
    }

    /** @param array<string, mixed> $config */
    private static function repository(Container $app, array $config): MemleaseRepository
    {
        $store = StoreConfig::open($config, (string) $app->make('config')->get('cache.prefix'));
        $repository = new MemleaseRepository($store, array_intersect_key($config, ['store' => 0]));
        if (($config['events'] ?? true) && $app->bound(Dispatcher::class)) {
            $repository->setEventDispatcher($app->make(Dispatcher::class));
        }
        return $repository;
    }
}
