# Prints what Dalli makes of the server at ARGV[0]. Dalli takes a login from the environment.
require 'dalli'

Dalli.logger.level = Logger::ERROR
cache = Dalli::Client.new(ARGV[0], socket_timeout: 30)

cache.set('user', { id: 1 })
p cache.get('user')
keys = (1..300).map { |i| "k#{i}" }
cache.multi { keys.each { |key| cache.set(key, key * 500) } }
p cache.get_multi(*keys, 'missing').count { |key, value| value == key * 500 }
p cache.add('user', 2)
p [cache.incr('count', 1, 0, 5), cache.incr('count', 2), cache.decr('count', 100)]
cache.set('text', 'a', 0, raw: true)
cache.append('text', 'b')
cache.cas('text', 0, raw: true) { |text| "#{text}!" }
puts cache.get('text', raw: true)
cache.fetch('page') { 'loaded' }
puts cache.fetch('page') { 'loaded again' }
p cache.touch('page', 100)
cache.delete('page')
p cache.get('page')
puts cache.version.values
