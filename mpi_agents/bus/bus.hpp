// The typed bus on which the parts of an agent talk. An event goes only to those that subscribed to its
// type; a request goes to the one part that serves it, which accepts or refuses at once.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace weft {

// The first member of an event. Only `Owner` can make or copy one, so only it can construct the event.
template <class Owner>
class From {
  friend Owner;
  From() = default;
  From(const From&) = default;
};

template <class Message>
concept Event = requires(const Message& message) { []<class Owner>(const From<Owner>&) {}(message.from); };

class Bus {
 public:
  // Handlers only choose what to do and return; anything slow is a deferred action.
  template <Event Message, class Handler>
  void subscribe(const void* part, Handler handler) {
    add<Message>(part, [handler](const void* message) {
      handler(*static_cast<const Message*>(message));
      return true;
    });
  }

  template <Event Message>
  void publish(const Message& event) {
    const std::size_t type = type_number<Message>();
    // By index, because a handler may subscribe.
    for (std::size_t nth = 0; type < handlers_.size() && nth < handlers_[type].size(); ++nth) {
      handlers_[type][nth].handle(&event);
    }
  }

  template <class Message, std::predicate<const Message&> Handler>
  void serve(const void* part, Handler handler) {
    add<Message>(part,
                 [handler](const void* message) { return handler(*static_cast<const Message*>(message)); });
  }

  // False if it is refused, or nobody serves it. Otherwise its outcome arrives later, as an event.
  template <class Message>
    requires(!Event<Message>)
  bool request(const Message& message) {
    const std::size_t type = type_number<Message>();
    return type < handlers_.size() && !handlers_[type].empty() && handlers_[type].front().handle(&message);
  }

  // Ends all that the part subscribed to or served. Not to be called from one of its own handlers.
  void leave(const void* part) {
    for (auto& list : handlers_)
      std::erase_if(list, [part](const Entry& entry) { return entry.part == part; });
  }

 private:
  struct Entry {
    const void* part;
    std::function<bool(const void*)> handle;
  };

  static inline std::atomic<std::size_t> type_count = 0;

  template <class Message>
  static std::size_t type_number() {
    static const std::size_t number = type_count++;
    return number;
  }

  template <class Message>
  void add(const void* part, std::function<bool(const void*)> handle) {
    const std::size_t type = type_number<Message>();
    if (type >= handlers_.size()) handlers_.resize(type + 1);
    handlers_[type].push_back({part, std::move(handle)});
  }

  std::vector<std::vector<Entry>> handlers_;
};

}  // namespace weft
