// Leases in steps, from which the package builds get_or_fill. No loader runs under these frames.

#include "cache.hpp"

namespace memlease::python {
namespace {

// A Lease or a Fetch, with the client that it came from. One thread at a time may use it.
template <typename Steps>
class Held {
 public:
  Held(py::object client, Steps steps)
      : client_(std::move(client)), steps_(new Steps(std::move(steps))) {}

  Steps& operator*() const {
    require_present();
    return *steps_;
  }

  Owned<Steps> release() {
    require_present();
    return std::move(steps_);
  }

  // Runs `action(steps)` as Cache::call() does.
  template <typename Action>
  auto call(const Action& action) {
    struct Borrowed {
      Held& lender;
      Owned<Steps> steps = lender.release();
      ~Borrowed() { lender.steps_ = std::move(steps); }
    } const borrowed{*this};
    return client_.cast<Cache&>().call([&](Client&) { return action(*borrowed.steps); });
  }

 private:
  void require_present() const {
    if (!steps_) throw std::logic_error("this lease is in use by another thread, or by a scope");
  }

  py::object client_;
  Owned<Steps> steps_;
};

using Miss = Held<Lease>;

// Null if it cannot be decoded. A row that is cached as absent is None.
py::object row_of(std::string_view key, const std::optional<ItemView>& item) {
  return item ? decode(key, *item) : py::none();
}

// The lease's hit, or else null, once any value that cannot be decoded has been rejected.
template <typename Reject>
py::object usable_hit(const Lease& lease, const Reject& reject) {
  for (; lease.is_hit(); reject()) {
    if (py::object value = row_of(lease.key(), lease.item())) return value;
  }
  return {};
}

py::object resume(const py::object& self, Wait wait) {
  Miss& miss = self.cast<Miss&>();
  miss.call([wait](Lease& lease) { lease.resume(wait); });
  const auto reject = [&] { miss.call([](Lease& lease) { lease.reject(Wait::kNo); }); };
  py::object value = usable_hit(*miss, reject);
  if (!value) value = self;
  return value;
}

bool fill(Miss& miss, py::handle value, py::handle ttl) {
  const Encoded encoded = encode(value);
  const Loaded loaded{encoded.bytes, encoded.flags, expiry_of(ttl)};
  return miss.call([&loaded](Lease& lease) { return lease.fill(loaded); });
}

bool fill_absent(Miss& miss, py::handle ttl) {
  const Loaded loaded{.expiry = expiry_of(ttl)};
  return miss.call([&loaded](Lease& lease) { return lease.fill(loaded); });
}

// A Fetch that decodes its hits as they come.
class Batch {
 public:
  Batch(const py::object& client, py::handle keys)
      : keys_(keys),
        fetch_(client, Fetch(client.cast<Cache&>().client(), keys_.views)),
        seen_(keys_.views.size()) {}

  const py::dict& found() const { return found_; }
  Held<Fetch>& fetch() { return fetch_; }

  py::list next(Wait wait) {
    while (true) {
      const auto step = fetch_.call([wait](Fetch& fetch) { return fetch.next(wait); });
      py::list missing;
      for (const std::size_t index : step) missing.append(keys_.objects[index]);
      if (!step.empty() || decode_hits()) return missing;
    }
  }

  void fill(const py::list& values, py::handle ttl) {
    const Expiry expiry = expiry_of(ttl);
    std::vector<Encoded> encoded;
    std::vector<Loaded> loaded;
    for (const py::handle value : values) {
      Loaded& each = loaded.emplace_back(Loaded{.expiry = expiry});
      if (value.is_none()) continue;
      each.value = encoded.emplace_back(encode(value)).bytes;
      each.flags = encoded.back().flags;
    }
    fetch_.call([&loaded](Fetch& fetch) { return fetch.fill(loaded); });
  }

 private:
  // Returns false if it rejected any, which must then be asked for again.
  bool decode_hits() {
    bool all_usable = true;
    for (std::size_t i = 0; i < seen_.size(); ++i) {
      if (seen_[i] || !(*fetch_).is_hit(i)) continue;
      const py::object value = row_of(keys_.views[i], (*fetch_)[i]);
      if (!value) {
        fetch_.call([i](Fetch& fetch) { fetch.reject(i); });
        all_usable = false;
        continue;
      }
      seen_[i] = true;
      if (!value.is_none()) keys_.put(found_, i, value);
    }
    return all_usable;
  }

  const Keys keys_;
  Held<Fetch> fetch_;
  std::vector<bool> seen_;
  py::dict found_;
};

struct Scope {
  py::object client;
  Owned<LeaseScope> leases{new LeaseScope};
};

void keep(Scope& scope, Miss& miss) {
  const Owned<Lease> lease = miss.release();
  without_gil([&] { scope.leases->keep(std::move(*lease)); });
}

py::object take(Scope& scope, py::handle key) {
  std::optional<Lease> lease = scope.leases->take(key_of(key));
  return lease ? py::cast(Miss(scope.client, std::move(*lease))) : py::none();
}

template <typename Steps>
bool reads_primary(Held<Steps>& held) {
  return (*held).source() == Source::kPrimary;
}

void give_back(Miss& miss) {
  miss.call([](Lease& lease) { lease.give_back(); });
}

}  // namespace

py::object get_or_lease(Cache& cache, py::handle key, py::handle may_go_unfilled) {
  const std::string_view name = key_of(key);
  const Filling filling = may_go_unfilled.ptr() == Py_True ? Filling::kUnsure : Filling::kSure;
  Lease lease = cache.call([&](Client& client) { return Lease(client, name, Wait::kNo, filling); });
  const auto reject = [&] { cache.call([&](Client&) { lease.reject(Wait::kNo); }); };
  if (py::object value = usable_hit(lease, reject)) return value;
  return py::cast(Miss(py::cast(&cache, py::return_value_policy::reference), std::move(lease)));
}

void bind_leases(py::module_& module) {
  py::enum_<Wait>(module, "Wait")
      .value("YES", Wait::kYes)
      .value("NO", Wait::kNo)
      .value("NEVER", Wait::kNever);

  py::class_<Miss>(module, "Miss")
      .def_property_readonly("pending", [](Miss& miss) { return (*miss).pending(); })
      .def_property_readonly("may_fill", [](Miss& miss) { return (*miss).may_fill(); })
      .def_property_readonly("reads_primary", &reads_primary<Lease>)
      .def("resume", &resume)
      .def("fill", &fill)
      .def("fill_absent", &fill_absent)
      .def("give_back", &give_back);

  py::class_<Batch>(module, "Batch")
      .def(py::init<const py::object&, py::handle>())
      .def_property_readonly("found", &Batch::found)
      .def_property_readonly("pending", [](Batch& batch) { return (*batch.fetch()).pending(); })
      .def_property_readonly("reads_primary",
                             [](Batch& batch) { return reads_primary(batch.fetch()); })
      .def("next", &Batch::next)
      .def("fill", &Batch::fill)
      .def("close", [](Batch& batch) { batch.fetch().release(); });

  py::class_<Scope>(module, "LeaseScope")
      .def(py::init([](py::object client) { return Scope{std::move(client)}; }))
      .def("holds",
           [](Scope& scope, py::handle key) {
             return scope.leases->wait_for(key_of(key)) != Wait::kYes;
           })
      .def("__bool__", [](Scope& scope) { return !scope.leases->empty(); })
      .def("keep", &keep)
      .def("take", &take)
      .def("end", [](Scope& scope) { without_gil([&scope] { scope.leases->end(); }); });
}

}  // namespace memlease::python
