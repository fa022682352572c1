<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Memlease\Client;

/** Gives each test a server of its own. */
trait WithServer
{
    private ?Server $server = null;

    /** @after */
    public function stopServer(): void
    {
        // The integration tests clear their pool after this.
        static $last;
        $last = $this->server;
        $this->server = null;
    }

    private function server(): Server
    {
        return $this->server ??= new Server();
    }

    private function client(array $options = []): Client
    {
        return $this->server()->client($options);
    }

    private function assertThrows(string $class, string $words, callable $call): void
    {
        try {
            $call();
        } catch (\Throwable $thrown) {
            $this->assertInstanceOf($class, $thrown);
            $this->assertStringContainsString($words, $thrown->getMessage());
            return;
        }
        $this->fail("no $class was thrown");
    }

    private function assertPassesOnTheLoadersException(\Closure $readThrough): void
    {
        $loader = fn () => throw new \DomainException('no database');
        $this->assertThrows(\DomainException::class, 'no database', fn () => $readThrough($loader));
    }

    private function noLoad(): \Closure
    {
        return fn () => $this->fail('the loader was called');
    }
}
