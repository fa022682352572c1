<?php

declare(strict_types=1);

namespace Memlease\Tests;

use PHPUnit\Framework\TestCase;

/** Each client reads what the other writes, and what neither wrote is a miss. */
final class ValuesTest extends TestCase
{
    use WithServer;

    private const FASTLZ = 0x50;

    public function values(): array
    {
        $rows = array_map(fn ($id) => ['id' => $id, 'name' => 'user ' . md5("$id")[0]], range(1, 5000));
        return [
            '', 'text', "\0\r\n\xff", '12', 0, -7, PHP_INT_MAX, PHP_INT_MIN, 0.5, -0.0, 1e300, 5e-324, 3.0, 1 / 3,
            INF, -INF, NAN, true, false, null, [], [1, 'a' => [null]], new Row(), new \DateTimeImmutable('2020-01-01'),
            str_repeat('a', 3000), str_repeat('ab', 900_000), random_bytes(5000), \array_slice($rows, 0, 100), $rows,
        ];
    }

    public function testBothClientsReadBoth(): void
    {
        [$ours, $stock] = [$this->client(), $this->server()->stockClient()];
        foreach ($this->values() as $at => $value) {
            $this->assertTrue($ours->set('ours', $value) && $stock->set('stock', $value));
            foreach ([$ours->get('ours', 'miss'), $ours->get('stock', 'miss'), $stock->get('ours')] as $read) {
                $this->assertSame(serialize($value), serialize($read), "value $at");
            }
            [$written, $wanted] = [$this->server()->item('ours'), $this->server()->item('stock')];
            $this->assertSame($wanted[0], $written[0], "the flags of value $at");
            if ($wanted[0] < self::FASTLZ && !\is_float($value)) {
                $this->assertSame($wanted[1], $written[1]);
            }
        }
    }

    public function testOtherSerializersAndCompression(): void
    {
        $large = ['rows' => array_fill(0, 2000, 'some text')];
        foreach ([1 => 'php', 'igbinary', 'json', 'json_array', 'msgpack'] as $number => $name) {
            $ours = $this->client(['serializer' => $name]);
            $stock = $this->server()->stockClient([
                \Memcached::OPT_SERIALIZER => $number,
                \Memcached::OPT_COMPRESSION_TYPE => \Memcached::COMPRESSION_ZLIB,
            ]);
            foreach ([null, [1, 2], ['a' => 1], $large] as $value) {
                $this->assertTrue($ours->set('ours', $value) && $stock->set('stock', $value));
                $wanted = $stock->get('stock');
                $this->assertEquals([$wanted, $wanted], [$ours->get('stock', 'miss'), $stock->get('ours')], $name);
            }
            $this->assertEquals($large, (array) $this->client()->get('stock'), "$name needs no option to be read");
        }
        $this->client(['compression' => false])->set('plain', $large);
        $this->assertSame([4, serialize($large)], $this->server()->item('plain'));

        // What php-memcached 3.3 writes with zstd: the size, and a frame of one run of 3,000 bytes.
        $this->server()->put('zstd', 0x90, pack('L', 3000) . hex2bin('28b52ffd60b80ac35d0078'));
        $this->assertSame(str_repeat('x', 3000), $this->client()->get('zstd'));
    }

    public function testCompressionAgreesOnRandomShapes(): void
    {
        mt_srand(1);
        [$ours, $stock] = [$this->client(), $this->server()->stockClient()];
        for ($round = 0; $round < 300; ++$round) {
            $text = 'x';
            for ($size = mt_rand(2000, 2 ** mt_rand(11, 18)); \strlen($text) < $size;) {
                $distance = [mt_rand(1, 20), mt_rand(8188, 8196), mt_rand(1, 80_000)][mt_rand(0, 2)];
                $length = mt_rand(1, 2 ** mt_rand(1, 10));
                $text .= str_pad('', $length, substr($text, -$distance, $length));
                $text .= substr(hash('sha512', (string) mt_rand(), true), 0, mt_rand(0, 40));
            }
            $this->assertTrue($ours->set('ours', $text) && $stock->set('stock', $text));
            $this->assertTrue([$text, $text, $text] === [$stock->get('ours'), $ours->get('stock'), $ours->get('ours')]);
        }
    }

    public function testDamagedCompressedBytesAreAMissOrOfTheStatedSize(): void
    {
        mt_srand(2);
        $client = $this->client();
        $client->set('k', $text = implode(array_map(fn ($i) => md5("$i"), range(0, 30))) . str_repeat('ab', 2000));
        [$flags, $bytes] = $this->server()->item('k');
        $this->assertSame(self::FASTLZ, $flags);
        for ($round = 0; $round < 500; ++$round) {
            $damaged = $bytes;
            $damaged[mt_rand(0, \strlen($bytes) - 1)] = \chr(mt_rand(0, 255));
            $this->server()->put('k', $flags, $damaged);
            $this->assertSame(\strlen($text), \strlen($client->get('k', $text)));
            $this->server()->put('k', $flags, substr($bytes, 0, mt_rand(0, \strlen($bytes) - 1)));
            $this->assertNull($client->get('k'));
        }
    }

    public function testArraysWholeOrDamagedAreReadAsUnserializeReadsThem(): void
    {
        mt_srand(3);
        $any = function (int $depth) use (&$any) {
            $scalars = [null, true, false, mt_rand(-999, 999), PHP_INT_MIN, mt_rand() / 7e20, -INF, NAN, '', 'x', '";'];
            $array = [];
            for ($count = mt_rand(0, 5); $depth > 0 && $count > 0; --$count) {
                $key = [\count($array), -mt_rand(0, 3), '', '07', 'name', 'k' . mt_rand(0, 200)][mt_rand(0, 5)];
                $array[$key] = mt_rand(0, 2) ? $scalars[mt_rand(0, 10)] : $any($depth - 1);
            }
            return $array;
        };
        $shared = 1;
        $deep = array_reduce(range(1, 100), fn ($inner) => [$inner]);
        $texts = ['a:1:{s:1:"7";i:1;}', 'a:2:{i:0;i:1;i:0;i:2;}', serialize([&$shared, &$shared]), serialize($deep)];
        while (\count($texts) < 3000) {
            $texts[] = $text = serialize($any(4));
            $stray = '0123:;"{}-+.isadbN'[mt_rand(0, 17)];
            $texts[] = substr_replace($text, $stray, mt_rand(0, \strlen($text)), mt_rand(0, 1));
        }
        foreach ($texts as $at => $text) {
            $this->server()->put("k$at", 4, $text);
        }
        $found = $this->client()->getMany(array_map(fn ($at) => "k$at", array_keys($texts)));
        foreach ($texts as $at => $text) {
            $read = \array_key_exists("k$at", $found) ? $found["k$at"] : false;
            $this->assertSame(serialize(@unserialize($text)), serialize($read), $text);
        }
    }

    public function garbage(): array
    {
        return [
            'an unknown type' => [9, 'x'],
            'unknown high bits' => [1 << 20, 'x'],
            "pymemcache's text" => [16, 'some text'],
            "pymemcache's pickle" => [1, "\x80\x04K\x07."],
            'an int too large' => [1, '18446744073709551615'],
            'an empty int' => [1, ''],
            'a bad float' => [2, '1.5x'],
            'a bad bool' => [3, 'yes'],
            'cut short' => [4, 'a:2:{i:0;i:1;'],
            'a class that is gone' => [4, 'a:1:{i:0;O:4:"Gone":0:{}}'],
            'a property of another type' => [4, str_replace('i:7', 's:1:"x"', serialize(new Row()))],
            'bad igbinary' => [5, "\0\0\0\2\x14\x05"],
            'igbinary of a class that is gone' => [5, "\0\0\0\2\x17\x04Gone\x14\0"],
            'bad JSON' => [6, '{'],
            'bad msgpack' => [7, "\x95\x01"],
            'bad zlib' => [0x30, pack('L', 10) . 'nonsense'],
            'bad zstd' => [0x90, pack('L', 10) . 'nonsense'],
            'a size of gigabytes' => [self::FASTLZ, pack('L', 4_000_000_000) . "\0x"],
        ];
    }

    /** @dataProvider garbage */
    public function testGarbageIsAMissAndIsReplaced(int $flags, string $bytes): void
    {
        $client = $this->client();
        $this->server()->put('k', $flags, $bytes);
        $this->server()->put('other', $flags, $bytes);
        $this->assertSame(['miss', [], null], [$client->get('k', 'miss'), $client->getMany(['k']), $client->gets('k')]);
        $this->assertSame('loaded', $client->getOrFill('k', 0, fn () => 'loaded'));
        $this->assertSame(['other' => 1], $client->getOrFillMany(['other'], 0, fn () => ['other' => 1]));
        $this->assertSame(['k' => 'loaded', 'other' => 1], $client->getMany(['k', 'other']));
        $this->assertInstanceOf(\__PHP_Incomplete_Class::class, unserialize('O:4:"Gone":0:{}'), 'as before');
    }

    public function testWakingUpMayUseTheCacheOrThrow(): void
    {
        $client = $this->client();
        $client->setMany(['a' => new Row(1), 'b' => new Row(2), 'text' => str_repeat('x', 1000)]);
        try {
            Row::$onWakeUp = fn () => $this->assertSame(1000, \strlen($client->get('text')));
            $this->assertEquals(['a' => new Row(1), 'b' => new Row(2)], $client->getMany(['a', 'b']));
            Row::$onWakeUp = fn () => throw new \RuntimeException();
            $this->assertNull($client->get('a'));
        } finally {
            Row::$onWakeUp = null;
        }
    }

    public function testAValueThatCannotBeSerializedThrowsAndGivesItsLeaseBack(): void
    {
        $client = $this->client();
        $this->assertThrows(\Exception::class, 'Closure', fn () => $client->setMany(['a' => 1, 'b' => fn () => 1]));
        $this->assertThrows(\Exception::class, 'Closure', fn () => $client->getOrFill('a', 0, fn () => fn () => 1));
        $this->assertSame([0, 0], [$this->server()->stat('curr_items'), $this->server()->stat('curr_leases')]);
    }
}
