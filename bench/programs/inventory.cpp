// Compiled, never run: an ordinary translation unit that leans on the standard library.
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Item {
    std::string product;
    long cents;
};

class Inventory {
  public:
    void add(const std::string &city, Item item);
    std::vector<std::string> cheapest_first(const std::string &city) const;

  private:
    std::map<std::string, std::vector<std::shared_ptr<Item>>> stock;
};

void Inventory::add(const std::string &city, Item item) {
    stock[city].push_back(std::make_shared<Item>(std::move(item)));
}

std::vector<std::string> Inventory::cheapest_first(const std::string &city) const {
    auto items = stock.at(city);
    std::sort(items.begin(), items.end(),
              [](const auto &left, const auto &right) { return left->cents < right->cents; });
    std::vector<std::string> lines;
    for (const auto &item : items) {
        lines.push_back(item->product + ": " + std::to_string(item->cents));
    }
    return lines;
}
