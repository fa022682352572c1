<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Memlease\Client;
use Memlease\Psr\CachePool;
use Memlease\Psr\SimpleCache;
use PHPUnit\Framework\TestCase;

final class LeaseTest extends TestCase
{
    use WithServer;

    public function testAValueIsLoadedOnceEvenIfItIsNullOrFalse(): void
    {
        $client = $this->client();
        foreach ([null, false, 'v'] as $at => $value) {
            $this->assertSame($value, $client->getOrFill("k$at", 300, fn () => $value));
            $this->assertSame($value, $client->getOrFill("k$at", 300, $this->noLoad()));
        }
        $this->assertEqualsWithDelta(300, $this->server()->ttl('k2'), 60);
        $this->assertSame(getmypid(), $client->getOrFill('built-in', 0, 'getmypid'));
    }

    public function testAFillThatADeleteOvertookIsNotKept(): void
    {
        $client = $this->client();
        $overtaken = fn (string $key, $value = 'old') => fn () => $client->invalidate($key) ? $value : null;
        $this->assertSame('old', $client->getOrFill('k', 0, $overtaken('k')));
        $client->getOrFillMany(['a', 'b'], 0, $overtaken('a', ['a' => 'old', 'b' => 'kept']));
        $this->assertSame('old', (new SimpleCache($client, 'n'))->getOrFill('c', 60, $overtaken('n:c')));
        $this->assertSame('old', (new CachePool($client, 'n'))->get('d', $overtaken('n:d')));
        $this->assertSame(['b' => 'kept'], $client->getMany(['k', 'a', 'b', 'n:c', 'n:d']));
    }

    public function testThePsrCachesFillWithALifetime(): void
    {
        [$simple, $pool] = [new SimpleCache($this->client(), 'n'), new CachePool($this->client(), 'n')];
        $simple->getOrFill('a', new \DateInterval('PT5M'), fn () => 1);
        $pool->get('b', fn ($item) => $item->expiresAfter(300) ? 2 : 0);
        $this->assertSame([1, 2], [$pool->get('a', $this->noLoad()), $simple->getOrFill('b', null, $this->noLoad())]);
        $this->assertEqualsWithDelta([300, 300], [$this->server()->ttl('n:a'), $this->server()->ttl('n:b')], 60);
        $this->client()->set('outside', 1);
        $this->assertTrue($simple->set('with a space', 3) && $pool->hasItem('with a space') && $pool->clear());
        $this->assertSame([false, 1], [$simple->has('with a space'), $this->client()->get('outside')]);
    }

    public function testALoaderThatThrowsGivesItsLeasesBack(): void
    {
        $client = $this->client();
        $this->assertPassesOnTheLoadersException(fn ($loader) => $client->getOrFill('k', 0, $loader));
        $this->assertPassesOnTheLoadersException(fn ($loader) => $client->getOrFillMany(['a', 'b'], 0, $loader));
        foreach (['by key' => ['a list'], 'an array' => null] as $words => $rows) {
            $call = fn () => $client->getOrFillMany(['a'], 0, fn () => $rows);
            $this->assertThrows(\InvalidArgumentException::class, $words, $call);
        }
        $this->assertSame([0, 0], [$this->server()->stat('curr_leases'), $this->server()->stat('curr_items')]);
    }

    public function testABatchLoadsOnlyWhatIsMissing(): void
    {
        $client = $this->client();
        $client->set('b', 'cached');
        $values = $client->getOrFillMany(['c', 'b', 7, 'c', 'no-row'], 0, function (array $missing, bool $primary) {
            $this->assertSame([['c', '7', 'no-row'], false], [$missing, $primary]);
            return [7 => 'seven', 'c' => ['row']];
        });
        $this->assertSame(['c' => ['row'], 'b' => 'cached', 7 => 'seven', 'no-row' => null], $values);
        $this->assertSame($values, $client->getOrFillMany(array_keys($values), 0, $this->noLoad()));
    }

    public function testTwoSteps(): void
    {
        $client = $this->client();
        $this->assertFalse($client->lease('k')->isHit());
        $this->assertSame(0, $this->server()->stat('curr_leases'), 'one that is dropped is given back');
        $lease = $client->lease('k');
        $this->assertSame([true, false], [$lease->fill(['v']), $lease->fill('again')]);
        $hit = $client->lease('k');
        $this->assertSame([true, ['v'], false], [$hit->isHit(), $hit->get(), $hit->fill('other')]);
        $lease = $client->lease('other');
        $lease->release();
        $this->assertSame([0, false], [$this->server()->stat('curr_leases'), $lease->fill('late')]);
    }

    public function testARefreshReplacesOnlyWhatItSaw(): void
    {
        $client = $this->client();
        $this->assertTrue($client->refresh('k')->fill(1));
        $refresh = $client->refresh('k');
        $this->assertSame([1, true, 2], [$client->get('k'), $refresh->fill(2), $client->get('k')]);
        $refresh = $client->refresh('k');
        $client->invalidate('k');
        $this->assertSame([false, null], [$refresh->fill('old'), $client->get('k')]);
    }

    public function testARequestNeverWaitsForItself(): void
    {
        $client = $this->client();
        $inner = fn () => $client->getOrFill('k', 0, fn () => 'in')
            . implode($client->getOrFillMany(['k', 'j'], 0, fn ($keys) => array_combine($keys, $keys)));
        $this->assertSame('inkj', $client->getOrFill('k', 0, $inner));

        $fiber = new \Fiber(fn () => $client->getOrFillMany(['f'], 0, fn () => \Fiber::suspend()));
        $fiber->start();
        $this->assertSame('other', $client->getOrFill('f', 0, fn () => 'other'));
        unset($fiber);
        $this->assertSame(['k' => 'inkj', 'j' => 'j'], $client->getMany(['k', 'j', 'f']));
        $this->assertSame([0, 0], [$this->server()->stat('lease_waits'), $this->server()->stat('curr_leases')]);
    }

    public function testALoaderIsToldOfARemoteMarker(): void
    {
        $markers = new Server();
        fwrite($file = tmpfile(), "[connection]\ntimeout_ms = 30000\n[markers]\nservers = ['$markers->address']\n");
        fwrite($file, "[clusters.main]\nservers = ['{$this->server()->address}']\n");
        $client = new Client(stream_get_meta_data($file)['uri']);
        $client->invalidate('written');
        $this->assertTrue($client->lease('written')->needsPrimary());
        $source = fn (string $key) => $client->getOrFill($key, 0, fn (bool $primary) => $primary);
        $this->assertSame([true, false], [$source('written'), $source('other')]);
    }

    public function testCallsLeakNoMemory(): void
    {
        $client = $this->client();
        $loader = new class {
            public function __call($name, $arguments)
            {
                return \is_array($arguments[0]) ? array_fill_keys($arguments[0], [str_repeat('x', 3000)]) : new Row();
            }
        };
        $this->server()->put('bad', 4, 'a:1:{i:0;O:4:"Gone":0:{}}');
        for ($round = 0, $before = 0; $round < 300; ++$round) {
            $before = $round === 100 ? memory_get_usage() : $before;
            $client->invalidate(["a$round", 1, 2]);
            $client->getOrFill("a$round", 0, [$loader, 'load']);
            $client->getOrFillMany([1, 2, "a$round"], 0, [$loader, 'load']);
            $client->setMany($client->getMany([1, 2, 'bad']));
            $client->lease('1')->get();
            $this->client()->refresh('1')->fill($client->gets('2'));
        }
        $this->assertLessThan(2000, memory_get_usage() - $before);
    }
}
