// PHP's engine, made safe to use from C++.
#pragma once

#include <php.h>

#include <new>
#include <string_view>
#include <utility>

namespace memlease::php {

// A PHP exception has been thrown, or exit() called, and the method must return.
struct PendingException {};
// A fatal error is ending the request.
struct Bailout {};

inline void check_exception() {
  if (EG(exception) != nullptr) throw PendingException();
}

// The engine answers a fatal error, such as the memory or time limit, with a longjmp. This turns
// one into a Bailout, so that the frames above are unwound and give their leases and connections
// back. Whatever `work` itself holds must be the request's memory, which PHP frees.
template <typename Work>
[[gnu::noinline]] void protect(const Work& work) {
  struct Restore {
    JMP_BUF* const outer = EG(bailout);
    ~Restore() { EG(bailout) = outer; }
  } const restore;
  JMP_BUF here;
  EG(bailout) = &here;
  if (SETJMP(here) != 0) throw Bailout();
  work();
}

inline std::string_view view(const zend_string* text) { return {ZSTR_VAL(text), ZSTR_LEN(text)}; }

// Owns one reference to a PHP value. It starts undefined.
class Zval {
 public:
  Zval() { ZVAL_UNDEF(&value_); }
  explicit Zval(zend_string* owned) { ZVAL_STR(&value_, owned); }
  Zval(Zval&& other) noexcept : value_(other.value_) { ZVAL_UNDEF(&other.value_); }
  Zval& operator=(Zval&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Zval() {
    if (Z_REFCOUNTED(value_)) zval_ptr_dtor(&value_);
  }

  static Zval copy(const zval* value) {
    Zval result;
    ZVAL_COPY_DEREF(&result.value_, const_cast<zval*>(value));
    return result;
  }
  static Zval string(std::string_view text) {
    return Zval(zend_string_init(text.data(), text.size(), false));
  }

  static Zval null() {
    Zval result;
    ZVAL_NULL(&result.value_);
    return result;
  }
  static Zval array(std::size_t capacity) {
    Zval result;
    array_init_size(&result.value_, static_cast<std::uint32_t>(capacity));
    return result;
  }

  explicit operator bool() const { return !Z_ISUNDEF(value_); }
  zval* get() { return &value_; }
  const zval* get() const { return &value_; }
  // For a string.
  std::string_view text() const { return view(Z_STR(value_)); }
  // Hands the reference over to a place that holds none.
  void move_to(zval* place) {
    ZVAL_COPY_VALUE(place, &value_);
    ZVAL_UNDEF(&value_);
  }
  // For an array.
  void put(zend_string* key, Zval element) {
    zend_symtable_update(Z_ARR_P(get()), key, element.get());
    ZVAL_UNDEF(&element.value_);
  }

 private:
  zval value_{};
};

// A PHP object with a C++ `State`, which lives until the object is freed. That happens at the end
// of every request, even one that dies.
template <typename State>
class Object {
 public:
  static void attach(zend_class_entry* entry) {
    handlers = std_object_handlers;
    handlers.offset = kOffset;
    handlers.clone_obj = nullptr;
    handlers.free_obj = [](zend_object* object) {
      of(object).~State();
      zend_object_std_dtor(object);
    };
    entry->create_object = [](zend_class_entry* type) {
      auto* memory = static_cast<char*>(zend_object_alloc(kOffset + sizeof(zend_object), type));
      new (memory) State();
      auto* object = reinterpret_cast<zend_object*>(memory + kOffset);
      zend_object_std_init(object, type);
      object_properties_init(object, type);
      object->handlers = &handlers;
      return object;
    };
  }

  static State& of(zend_object* object) {
    return *reinterpret_cast<State*>(reinterpret_cast<char*>(object) - kOffset);
  }

 private:
  static_assert(alignof(State) <= ZEND_MM_ALIGNMENT);
  static constexpr int kOffset = ZEND_MM_ALIGNED_SIZE(sizeof(State));
  static inline zend_object_handlers handlers;
};

}  // namespace memlease::php
