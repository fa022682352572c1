<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Memlease\Client;
use PHPUnit\Framework\TestCase;

/** The plain calls, the settings, and failed servers. */
final class ClientTest extends TestCase
{
    use WithServer;

    public function testPlainCalls(): void
    {
        $client = $this->client();
        $this->assertSame([null, 'none'], [$client->get('k'), $client->get('k', default: 'none')]);
        $this->assertSame([false, true, false], [$client->replace('k', 1), $client->add('k', 2), $client->add('k', 3)]);
        $this->assertNull($client->lastError());
        $this->assertSame([12, 9, 9], [$client->increment('k', 10), $client->decrement('k', 3), $client->get('k')]);
        $this->assertSame([0, false], [$client->decrement('k', 100), $client->increment('absent')]);
        ['value' => $value, 'cas' => $cas] = $client->gets('k');
        $this->assertSame([0, true, false], [$value, $client->cas('k', 'a', $cas), $client->cas('k', 'b', $cas)]);
        $this->assertFalse($client->increment('k'));
        $this->assertNotNull($client->lastError());
        $this->assertSame([true, false], [$client->touch('k', 500), $client->touch('absent', 500)]);
        $this->assertEqualsWithDelta(500, $this->server()->ttl('k'), 60);
        $this->assertSame([true, false, true], [$client->delete('k'), $client->delete('k'), $client->invalidate('k')]);
    }

    public function testBatchesKeepTheirOrderAndTakeIntKeys(): void
    {
        $client = $this->client();
        $referenced = 'by reference';
        $this->assertTrue($client->setMany(['b' => null, 7 => 'seven', 'a:1' => &$referenced, 'a:2' => 2]));
        $this->assertSame(
            ['a:1' => $referenced, 7 => 'seven', 'b' => null],
            $client->getMany(['a:1', 'absent', 7, 'b', '7']),
        );
        $this->assertTrue($client->invalidate([7]) && $client->deletePrefix('a:'));
        $this->assertSame(['b' => null], $client->getMany(['a:1', 'a:2', 7, 'b']));
        $this->assertTrue($client->flush() && $client->setMany([]) && $client->invalidate([]));
        $this->assertSame([[], []], [$client->getMany(['b']), $client->getMany([])]);
    }

    public function testALifetimeOfAYearIsKept(): void
    {
        $this->client()->set('k', 'v', 365 * 86400);
        $this->assertEqualsWithDelta(365 * 86400, $this->server()->ttl('k'), 60);
        $this->client()->set('k', 'v', PHP_INT_MAX);
        $this->assertSame('v', $this->client()->get('k'));
    }

    public function testAValueThatIsTooLargeIsRefusedAndTheOldOneGoes(): void
    {
        $client = $this->client();
        $client->set('k', 'old');
        $this->assertFalse($client->set('k', $large = random_bytes(2 << 20)));
        $this->assertStringContainsString('too large', $client->lastError());
        $this->assertTrue($large === $client->getOrFill('k', 0, fn () => $large));
        $this->assertSame([null, 0], [$client->get('k'), $this->server()->stat('curr_leases')]);
    }

    public function testABadKeyOrLifetimeThrowsBeforeAByteIsSent(): void
    {
        $client = $this->client();
        $connections = $this->server()->stat('total_connections');
        foreach (['', 'a b', "a\r\nflush_all", "a\0", str_repeat('k', 251)] as $key) {
            $calls = [
                'get' => [$key], 'gets' => [$key], 'getMany' => [['good', $key]], 'set' => [$key, 1],
                'setMany' => [['good' => 1, $key => 1]], 'add' => [$key, 1], 'replace' => [$key, 1],
                'cas' => [$key, 1, 1], 'increment' => [$key], 'decrement' => [$key], 'touch' => [$key, 1],
                'delete' => [$key], 'deletePrefix' => [$key], 'invalidate' => [['good', $key]], 'lease' => [$key],
                'refresh' => [$key], 'getOrFill' => [$key, 1, $this->noLoad()],
                'getOrFillMany' => [['good', $key], 1, $this->noLoad()],
            ];
            foreach ($calls as $method => $arguments) {
                $this->assertThrows(\InvalidArgumentException::class, 'key', fn () => $client->$method(...$arguments));
            }
        }
        $this->assertThrows(\InvalidArgumentException::class, 'array', fn () => $client->getMany([[]]));
        $this->assertThrows(\InvalidArgumentException::class, 'ttl', fn () => $client->set('k', 1, -1));
        $this->assertThrows(\InvalidArgumentException::class, 'negative', fn () => $client->increment('k', -1));
        $this->assertSame($connections + 1, $this->server()->stat('total_connections'));
    }

    public function testBadSettingsAreNamed(): void
    {
        $cases = [
            'server' => [[]], 'a:port' => [['a:port']], 'type string' => [[11211]], 'array' => ['127.0.0.1:11211'],
            'address' => [[['host' => 'a']]], 'weight' => [[['address' => 'a', 'weight' => 0]]],
            'guter' => [['a'], ['guter' => []]], 'gutter must' => [['a'], ['gutter' => 'b']],
            'random' => [['a'], ['placement' => 'random']], 'yaml' => [['a'], ['serializer' => 'yaml']],
            'timeout_ms' => [['a'], ['timeout_ms' => -1]], 'beside a pool file' => [__FILE__, ['gutter' => []]],
            'ClientTest.php' => [__FILE__],
        ];
        foreach ($cases as $words => $arguments) {
            $this->assertThrows(\InvalidArgumentException::class, $words, fn () => new Client(...$arguments));
        }
        $this->assertThrows(\Exception::class, 'not allowed', fn () => serialize($this->client()));
        $this->assertThrows(\Error::class, 'clone', fn () => clone $this->client());
    }

    public function testAPoolFileIsReadAgainWhenItChanges(): void
    {
        $path = stream_get_meta_data($file = tmpfile())['uri'];
        foreach ([$this->server(), new Server()] as $round => $server) {
            file_put_contents($path, "[clusters.main]\nservers = ['$server->address']" . str_repeat("\n", $round));
            (new Client($path))->set('a', 1);
            (new Client($path))->set('b', 1);
            $this->assertSame([2, 3], [$server->stat('curr_items'), $server->stat('total_connections')]);
        }
    }

    public function testItLogsIn(): void
    {
        fwrite($logins = tmpfile(), "app:sesame\n");
        $server = new Server(['-Y', stream_get_meta_data($logins)['uri']]);
        $this->assertTrue($server->client(['username' => 'app', 'password' => 'sesame'])->set('k', 1));
        $this->assertFalse($server->client(['username' => 'app', 'password' => 'wrong'])->set('k', 1));
    }

    /** @testWith ["php-memcached", false, ""]
     *            ["php-memcached", false, "app:"]
     *            ["ketama", true, ""]
     *            ["ketama", true, "app:"]
     */
    public function testKeysLieWherePhpMemcachedPutsThem(string $placement, bool $ketama, string $prefix): void
    {
        $servers = [new Server(), new Server(), new Server()];
        $stock = new \Memcached();
        $stock->setOptions(($ketama ? [\Memcached::OPT_LIBKETAMA_COMPATIBLE => true] : []));
        $stock->setOption(\Memcached::OPT_PREFIX_KEY, $prefix);
        $stock->addServers(array_map(fn ($server) => ['127.0.0.1', $server->port], $servers));
        $stock->setMulti(array_flip($keys = array_map(fn ($i) => "key:$i", range(0, 299))));
        $options = ['placement' => $placement, 'unhashed_prefix' => $prefix] + Server::PATIENT;
        $ours = new Client(array_column($servers, 'address'), $options);
        $this->assertCount(300, $ours->getMany(array_map(fn ($key) => $prefix . $key, $keys)));
    }

    public function testTheGutterStandsInButNotForLocksAndCounters(): void
    {
        $gutter = new Server(['--gutter']);
        $client = $this->client(['gutter' => [$gutter->address]]);
        $this->server()->kill();
        $this->iniSet('error_log', stream_get_meta_data($log = tmpfile())['uri']);
        $this->assertSame('v', $client->getOrFill('k', 0, fn () => 'v'));
        $this->assertSame('v', $client->getOrFill('k', 0, $this->noLoad()));
        $this->assertTrue($client->refresh('k')->fill('newer'));
        $this->assertSame('newer', $client->get('k'));
        $this->assertSame([false, false], [$client->add('lock', 1), $client->increment('k')]);
        $this->assertStringContainsString($this->server()->address, $client->lastError());
        $this->assertFalse($client->invalidate('k'));
        $this->assertNull($client->get('k'));
        $this->assertMatchesRegularExpression("/memlease: .*{$this->server()->address}/", stream_get_contents($log));
    }

    public function testItWorksOnMemcached(): void
    {
        $memcached = new Server(program: 'memcached');
        $client = $memcached->client();
        $this->assertSame([1], $client->getOrFill('k', 0, fn () => [1]));
        $this->assertSame(['k' => [1], 'j' => 2], $client->getOrFillMany(['k', 'j'], 0, fn () => ['j' => 2]));
        $this->assertSame(['k' => [1], 'j' => 2], $client->getMany(['k', 'j']));
    }

    public function testBothSidesOfAForkGoOn(): void
    {
        $client = $this->client();
        $client->setMany(['parent' => 'parent', 'child' => 'child']);
        $lease = $client->lease('held');
        $who = ($child = pcntl_fork()) === 0 ? 'child' : 'parent';
        $right = \count(array_filter(range(1, 500), fn () => $client->get($who) === $who));
        if ($child === 0) {
            $lease->release();
            $client->set('right', $right);
            posix_kill(getmypid(), SIGKILL);
        }
        pcntl_waitpid($child, $status);
        $this->assertSame([500, 500, true], [$right, $client->get('right'), $lease->fill('v')]);
    }
}
