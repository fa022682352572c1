# twemproxy in front of a pool of memleased: nutcracker -c twemproxy.yml -a 127.0.0.1
# It carries the classic commands only, so its clients take no leases. Their writes still void them.
cache:
  listen: 127.0.0.1:22121
  # These two place keys as the memlease client library does. List the servers in the same
  # spelling as the pool file, with the same weights, and give them no names.
  distribution: ketama
  hash: md5
  # Ejecting a server would move its keys to its neighbours, where old values then linger.
  auto_eject_hosts: false
  timeout: 500
  servers:
    - 127.0.0.1:11211:1
    - 127.0.0.1:11212:1
