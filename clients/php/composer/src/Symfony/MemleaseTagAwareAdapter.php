<?php

declare(strict_types=1);

namespace Memlease\Symfony;

use Symfony\Component\Cache\Adapter\AdapterInterface;
use Symfony\Component\Cache\Adapter\TagAwareAdapter;

/** TagAwareAdapter never calls get() on the pool that it wraps, so it would take no lease. */
final class MemleaseTagAwareAdapter extends TagAwareAdapter
{
    use GetsUnderLease;

    public function __construct(
        private readonly MemleaseAdapter $items,
        ?AdapterInterface $tagsPool = null,
        float $knownTagVersionsTtl = 0.15,
    ) {
        parent::__construct($items, $tagsPool, $knownTagVersionsTtl);
        $this->guardCallbacks();
    }

    private function itemsPool(): MemleaseAdapter
    {
        return $this->items;
    }
}
