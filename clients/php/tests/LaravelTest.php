<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Illuminate\Cache\Events;
use Illuminate\Cache\RateLimiter;
use Illuminate\Foundation\Application;
use Illuminate\Session\CacheBasedSessionHandler;
use Illuminate\Support\Facades\Cache;
use PHPUnit\Framework\TestCase;

final class LaravelTest extends TestCase
{
    use WithServer;

    public function testRememberFillsUnderALeaseWithLaravelsEvents(): void
    {
        $seen = [];
        $this->boot()['events']->listen(
            [Events\CacheMissed::class, Events\KeyWritten::class, Events\CacheHit::class],
            function ($event) use (&$seen) {
                $seen[] = class_basename($event);
            },
        );
        $this->assertSame([1], Cache::remember('k', now()->addMinutes(5), fn () => [1]));
        $this->assertSame([1], Cache::remember('k', 300, $this->noLoad()));
        $this->assertSame(['CacheMissed', 'KeyWritten', 'CacheHit'], $seen);
        $this->assertEqualsWithDelta(300, $this->server()->ttl(Cache::getPrefix() . 'k'), 60);
        $this->assertSame(1, $this->server()->stat('lease_fills'));
    }

    public function testNoWayOfRememberingKeepsAStaleValue(): void
    {
        $this->boot();
        $writer = Cache::store('memcached');
        $overtaken = fn ($write) => function () use ($write) {
            $write();
            return 'old';
        };
        Cache::remember('a', 60, $overtaken(fn () => $writer->forget('a')));
        Cache::rememberForever('b', $overtaken(fn () => $writer->put('b', 'new')));
        Cache::sear('c', $overtaken(fn () => $writer->forget('c')));
        Cache::remember('was-null', 60, fn () => null);
        Cache::remember('was-null', 60, $overtaken(fn () => $writer->forget('was-null')));
        Cache::tags('t')->remember('d', 60, $overtaken(fn () => $writer->tags('t')->forget('d')));
        $this->assertNull(Cache::tags('t')->get('d'));
        Cache::tags('t')->remember('e', 60, $overtaken(fn () => $writer->tags('t')->flush()));
        $this->assertNull(Cache::tags('t')->get('e'));
        $this->assertSame(['b' => 'new'], array_filter(Cache::many(['a', 'b', 'c', 'was-null'])));
    }

    public function testRememberInOddCases(): void
    {
        $this->boot();
        Cache::remember('was-null', 60, fn () => null);
        Cache::remember('was-null', 60, fn () => 'row');
        Cache::remember('no-time', 0, fn () => 'v');
        Cache::remember('nested', 60, fn () => Cache::remember('nested', 60, fn () => 'inner') . '!');
        Cache::remember('own-write', 60, fn () => Cache::put('own-write', 'placeholder', 60));
        Cache::remember('put', 60, fn () => Cache::put('put', true, 60));
        Cache::remember('with a space', 60, fn () => 'hashed');
        Cache::remember(7, 60, fn () => 'seven');
        $this->assertPassesOnTheLoadersException(fn ($loader) => Cache::sear('x', $loader));
        $this->assertSame(
            ['was-null' => 'row', 'nested' => 'inner!', 'put' => true, 'with a space' => 'hashed', 7 => 'seven'],
            array_filter(Cache::many(['was-null', 'no-time', 'nested', 'own-write', 'put', 'with a space', '7'])),
        );
        $this->assertSame([0, 0], [$this->server()->stat('curr_leases'), $this->server()->stat('lease_waits')]);
    }

    public function testEachCallAnswersAsOnTheStockStore(): void
    {
        $this->boot();
        $calls = fn ($cache) => [
            $cache->get('k', 'default'), $cache->add('k', 1, 60), $cache->add('k', 2, 60), $cache->increment('k', 4),
            $cache->decrement('k'), $cache->decrement('k', 99), $cache->increment('absent'), $cache->get('k'),
            $cache->putMany(['a' => false, 'b' => [1.5]], 60), $cache->many(['a', 'b', 'c']), $cache->has('a'),
            $cache->forget('a'), $cache->forget('a'), $cache->pull('b'), $cache->forever('f', 'v'),
            $cache->put('year', 1, 365 * 86400), $cache->get('year'), $cache->getPrefix(),
            $cache->tags(['x', 'y'])->put('k', 'tagged', 60), $cache->tags('x', 'y')->get('k'),
            $cache->tags('y')->flush(), $cache->tags('x', 'y')->get('k'), $cache->flush(), $cache->get('f'),
        ];
        $this->assertSame($calls(Cache::store('memcached')), $calls(Cache::store()));
    }

    public function stockOptions(): array
    {
        return [
            'the defaults' => [[]],
            'ketama' => [[\Memcached::OPT_LIBKETAMA_COMPATIBLE => true]],
            'a prefix, and igbinary' => [[\Memcached::OPT_PREFIX_KEY => 'p_', \Memcached::OPT_SERIALIZER => 2]],
        ];
    }

    /** @dataProvider stockOptions */
    public function testOldAndNewCodeShareValuesSessionsLocksAndCounters(array $options): void
    {
        $servers = [new Server(), new Server(), new Server()];
        $this->boot(['options' => $options] + LaravelApplication::stockStore(array_column($servers, 'port')));
        foreach (range(1, 30) as $i) {
            [$one, $other] = array_map(Cache::store(...), $i % 2 ? [null, 'memcached'] : ['memcached', null]);
            $value = $one->tags('t')->remember("k$i", 60, fn () => [new Row($i), str_repeat('x', 200 * $i)]);
            $this->assertEquals($value, $other->tags('t')->get("k$i"));

            (new CacheBasedSessionHandler(clone $one, 120))->write("session$i", 'data');
            $this->assertSame('data', (new CacheBasedSessionHandler(clone $other, 120))->read("session$i"));

            $this->assertTrue(($lock = $one->lock("lock$i", 60))->get());
            $this->assertSame([false, false], [$other->lock("lock$i")->get(), $other->lock("lock$i")->release()]);
            $this->assertTrue($other->restoreLock("lock$i", $lock->owner())->release());
            $this->assertSame('ran', $other->lock("lock$i")->get(fn () => 'ran'));

            $this->assertSame([1, 2], [(new RateLimiter($one))->hit("r$i"), (new RateLimiter($other))->hit("r$i")]);
        }
    }

    public function testAPlacementThatItCannotFollowIsRefused(): void
    {
        $this->boot(['options' => [\Memcached::OPT_HASH => \Memcached::HASH_CRC]]);
        $this->assertThrows(\InvalidArgumentException::class, 'placement', fn () => Cache::get('k'));
    }

    private function boot(array $stock = []): Application
    {
        $stock += Server::PATIENT + LaravelApplication::stockStore([$this->server()->port]);
        return LaravelApplication::boot(['default' => 'memlease', 'stores' => ['memcached' => $stock]]);
    }
}
