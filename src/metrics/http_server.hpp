#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace memlease::metrics {

// Serves /metrics and /healthz over HTTP on a thread of its own, until it is destroyed.
//
// A connection carries one request, of at most 8 KiB, within 10 seconds. Beyond 32 connections the
// oldest is closed, so idle ones cannot lock a scraper out.
class HttpServer {
 public:
  // `address_and_port` is "127.0.0.1:9150" or "[::1]:9150"; port 0 picks a free one.
  // `render_metrics` runs on the server's thread; if it throws, the reply is a 500.
  // While `render_faults` gives any text, /healthz is a 503 with that text.
  // Throws std::runtime_error if the address is malformed or cannot be bound.
  HttpServer(const std::string& address_and_port, std::function<std::string()> render_metrics,
             std::function<std::string()> render_faults = {});
  ~HttpServer();

  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  std::uint16_t port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace memlease::metrics
