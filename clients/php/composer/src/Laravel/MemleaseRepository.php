<?php

declare(strict_types=1);

namespace Memlease\Laravel;

use Illuminate\Cache\Repository;

final class MemleaseRepository extends Repository
{
    use RemembersUnderLease;
}
