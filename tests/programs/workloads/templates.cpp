// Gives the compiler many templates to instantiate, and then the allocator many nodes.
#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <vector>

template <typename Key> static size_t group_and_weigh() {
    std::map<Key, std::vector<std::shared_ptr<std::string>>> groups;
    for (size_t number = 0; number < 50000; number++) {
        auto text = std::make_shared<std::string>(number % 90, char('a' + number % 26));
        groups[Key(number * 7919 % 1009)].push_back(text);
    }
    size_t weight = 0;
    for (auto &[key, texts] : groups) {
        std::sort(texts.begin(), texts.end(),
                  [](auto &left, auto &right) { return *left < *right; });
        weight = weight * 31 + size_t(key) + texts.back()->size();
    }
    return weight;
}

int main() {
    std::printf("%zu %zu\n", group_and_weigh<int>(), group_and_weigh<double>());
}
