<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Memlease\Symfony\Dsn;
use Memlease\Symfony\MemleaseAdapter;
use Memlease\Symfony\MemleaseTagAwareAdapter;
use PHPUnit\Framework\TestCase;
use Symfony\Component\Cache\Adapter\MemcachedAdapter;
use Symfony\Component\Filesystem\Filesystem;
use Symfony\Contracts\Cache\CacheInterface;

final class SymfonyTest extends TestCase
{
    use WithServer;

    public function kinds(): array
    {
        return ['plain' => [false], 'with tags' => [true]];
    }

    /** @dataProvider kinds */
    public function testGetFillsUnderALease(bool $tags): void
    {
        $pool = $this->pool($tags);
        $this->assertNull($pool->get('a key', fn ($item) => $item->expiresAfter(300) ? null : 1));
        $this->assertNull($pool->get('a key', $this->noLoad(), 0, $metadata));
        $this->assertEqualsWithDelta(time() + 300, $metadata['expiry'], 60);
        $this->assertEqualsWithDelta(300, $this->server()->ttl('shop:a@key'), 60);
        $this->assertSame(1, $this->server()->stat('lease_fills'));
        $this->assertGuarded($pool, $this->pool($tags));
    }

    /** @dataProvider kinds */
    public function testAnEarlyRecomputationIsGuardedToo(bool $tags): void
    {
        $pool = $this->pool($tags);
        $pool->get('k', fn () => 1);
        $this->assertSame([2, 2], [$pool->get('k', fn () => 2, INF), $pool->get('k', $this->noLoad())]);
        $pool->get('k', fn () => $this->pool($tags)->delete('k') ? 'old' : null, INF);
        $this->assertFalse($pool->hasItem('k'));
    }

    /** @dataProvider kinds */
    public function testALeaseThatIsNotFilledIsGivenBack(bool $tags): void
    {
        $pool = $this->pool($tags);
        $this->assertPassesOnTheLoadersException(fn ($loader) => $pool->get('k', $loader));
        $pool->get('k', function ($item, bool &$save) {
            $save = false;
        });
        $this->assertSame([false, 0], [$pool->hasItem('k'), $this->server()->stat('curr_leases')]);
        $this->assertSame('inner!', $pool->get('k', fn () => $pool->get('k', fn () => 'inner') . '!'));
        $this->assertSame(['inner!', 0], [$pool->getItem('k')->get(), $this->server()->stat('lease_waits')]);
    }

    public function testTagsInvalidate(): void
    {
        $pool = $this->pool(true);
        $pool->get('k', fn ($item) => $item->tag('t') ? 1 : 0);
        $pool->invalidateTags(['t']);
        $this->assertSame(2, $pool->get('k', fn ($item) => $item->tag('t') ? 2 : 0));
        $this->assertSame(2, $pool->get('k', $this->noLoad()));
    }

    public function testWhatCannotBeDecodedIsLoadedAgain(): void
    {
        $pool = $this->pool(false);
        foreach ([[0, 'O:4:"Gone":0:{}'], [0, 'a:1:{'], [1, '7'], [99, '']] as [$flags, $bytes]) {
            $this->server()->put('shop:k', $flags, $bytes);
            $this->assertFalse($pool->getItem('k')->isHit());
            $this->assertSame(['new', 'new'], [$pool->get('k', fn () => 'new'), $pool->get('k', $this->noLoad())]);
        }
    }

    public function testClearingSparesOtherPoolsAndVoidsLeases(): void
    {
        [$pool, $other] = [$this->pool(false), new MemleaseAdapter($this->client(), 'other')];
        $other->get('k', fn () => 1);
        $pool->get('a', fn () => 1);
        $pool->get('k', fn () => $this->pool(false)->clear());
        $this->assertSame([false, false, true], [$pool->hasItem('a'), $pool->hasItem('k'), $other->hasItem('k')]);
    }

    public function testWithVersioningItSharesAPoolWithMemcachedAdapter(): void
    {
        [$a, $b, $c] = [new Server(), new Server(), new Server()];
        $dsn = "memcached://$a->address?host[$b->address]&host[$c->address]=3&timeout_ms=30000";
        $stock = new MemcachedAdapter(MemcachedAdapter::createConnection($dsn), 'shop');
        $ours = new MemleaseAdapter(Dsn::connect($dsn), 'shop');
        $ours->enableVersioning();
        foreach (range(1, 50) as $i) {
            [$key, $value] = [str_repeat("key $i", $i), [str_repeat('x', 100 * $i)]];
            $stock->get("a$key", fn () => $value);
            $ours->get("b$key", fn () => $value);
            $this->assertSame($value, $ours->get("a$key", $this->noLoad()));
            $this->assertSame($value, $stock->get("b$key", $this->noLoad()));
        }
        $this->assertTrue($ours->clear());
        $stock->reset();
        $this->assertFalse($stock->hasItem('akey 1'));
    }

    public function testDsns(): void
    {
        $address = $this->server()->address;
        fwrite($file = tmpfile(), "[clusters.main]\nservers = ['$address']\n");
        $dsns = [
            "memcached://$address", "memcached://$address/5", "memcached:?host[$address]&lazy=1",
            "memcached://$address?libketama_compatible=0", "memcached://$address?hash=md5&placement=ketama",
            'memcached:?pool_file=' . stream_get_meta_data($file)['uri'],
        ];
        foreach ($dsns as $at => $dsn) {
            Dsn::connect($dsn)->set("k$at", 1);
        }
        $this->assertSame(\count($dsns), $this->server()->stat('curr_items'));
        $bad = ['redis://a' => 'DSN', 'memcached://a?hash=crc' => 'placement', 'memcached://a?gutter=b' => 'gutter['];
        foreach ($bad as $dsn => $words) {
            $this->assertThrows(\InvalidArgumentException::class, $words, fn () => Dsn::connect($dsn));
        }
    }

    /** @testWith [false]
     *            [true]
     */
    public function testTheBundleWiresEveryKindOfPool(bool $debug): void
    {
        $second = new Server();
        $_ENV['CACHE_DSN'] = "memcached://{$this->server()->address}?timeout_ms=30000";
        $files = new Filesystem();
        $folder = sys_get_temp_dir() . '/memlease-' . bin2hex(random_bytes(8));
        $files->dumpFile("$folder/cache.yaml", <<<YAML
            framework:
                profiler: {enabled: '%kernel.debug%'}
                cache:
                    app: cache.adapter.memlease
                    default_memcached_provider: '%env(CACHE_DSN)%'
                    pools:
                        child: {public: true, default_lifetime: 300}
                        tagged: {public: true, tags: true}
                        chained: {public: true, adapters: [cache.adapter.null, cache.adapter.memlease]}
                        apart: {public: true, adapter: cache.adapter.memlease, provider: 'memcached://$second->address'}
            services:
                cache.adapter.null: {class: Symfony\\Component\\Cache\\Adapter\\NullAdapter, abstract: true}
                app.taggable: {alias: cache.app.taggable, public: true}
            YAML);
        try {
            [$app, $writer] = [new SymfonyKernel($folder, $debug), new SymfonyKernel($folder, $debug)];
            foreach (['cache.app', 'child', 'tagged', 'app.taggable', 'apart'] as $name) {
                $this->assertGuarded($app->getContainer()->get($name), $writer->getContainer()->get($name), $name);
            }
            $app->getContainer()->get('chained')->get('k', fn () => 1);
            $this->assertSame([5, 1], [$this->server()->stat('lease_fills'), $second->stat('lease_fills')]);
        } finally {
            $files->remove($folder);
        }
    }

    private function pool(bool $tags): CacheInterface
    {
        $pool = new MemleaseAdapter($this->client(), 'shop');
        return $tags ? new MemleaseTagAwareAdapter($pool) : $pool;
    }

    private function assertGuarded(CacheInterface $pool, CacheInterface $writer, string $key = 'k'): void
    {
        $this->assertSame('old', $pool->get($key, fn () => $writer->delete($key) ? 'old' : null));
        $this->assertSame(['new', 'new'], [$pool->get($key, fn () => 'new'), $writer->get($key, $this->noLoad())]);
    }
}
