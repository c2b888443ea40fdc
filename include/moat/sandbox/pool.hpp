#ifndef MOAT_SANDBOX_POOL_HPP
#define MOAT_SANDBOX_POOL_HPP

#include <moat/sandbox/sandbox.hpp>

namespace moat {

namespace detail {

class pool {
  public:
    pool(library bound, back_end kind, sandbox_options options, std::size_t most_idle);
    ~pool();

    std::shared_ptr<core> take();
    void give_back(std::shared_ptr<core> used) noexcept;

  private:
    const library name_;
    const back_end back_;
    const sandbox_options options_;
    const std::size_t most_idle_;
    std::vector<std::shared_ptr<core>> idle_;
};

} // namespace detail

// A sandbox that is reset and given back at the end of its scope. It may outlive its pool.
template <class Library> class lease : public any_sandbox<Library> {
  public:
    lease(lease &&) noexcept = default;
    ~lease() {
        if (this->core_ != nullptr) {
            pool_->give_back(std::move(this->core_));
        }
    }

  private:
    template <class, class> friend class sandbox_pool;

    explicit lease(std::shared_ptr<detail::pool> from)
        : any_sandbox<Library>(from->take()), pool_(std::move(from)) {}

    std::shared_ptr<detail::pool> pool_;
};

// Any threads may share a pool, and so may the children of fork.
template <class Library, class BackEnd> class sandbox_pool {
  public:
    explicit sandbox_pool(sandbox_options options = {}, std::size_t most_idle = 16)
        : pool_(std::make_shared<detail::pool>(Library::moat_library,
                                               detail::back_end_for<Library, BackEnd>(),
                                               std::move(options), most_idle)) {}

    // Starts another sandbox if none is idle.
    lease<Library> take() const {
        return lease<Library>(pool_);
    }

  private:
    std::shared_ptr<detail::pool> pool_;
};

} // namespace moat

#endif
