<?php

declare(strict_types=1);

namespace Memlease\Tests;

use Memlease\Symfony\MemleaseBundle;
use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Component\Config\Loader\LoaderInterface;
use Symfony\Component\HttpKernel\Kernel;

/** An application whose settings are the cache.yaml of its folder, and bundles.php if it has one. */
final class SymfonyKernel extends Kernel
{
    public function __construct(private readonly string $folder, bool $debug = false)
    {
        parent::__construct('app' . md5($folder), $debug);
        $this->boot();
    }

    public function registerBundles(): iterable
    {
        $file = "$this->folder/bundles.php";
        $classes = is_file($file) ? array_keys(require $file) : [FrameworkBundle::class, MemleaseBundle::class];
        return array_map(fn ($class) => new $class(), $classes);
    }

    public function registerContainerConfiguration(LoaderInterface $loader): void
    {
        $loader->load("$this->folder/cache.yaml");
    }

    public function getProjectDir(): string
    {
        return $this->folder;
    }
}
