// Reads orders as JSON with JsonCpp, and writes them grouped by customer.
#include <json/json.h>

#include <iostream>
#include <iterator>
#include <memory>

int main() {
    std::ios::sync_with_stdio(false);
    const std::string text(std::istreambuf_iterator<char>(std::cin), {});
    const std::unique_ptr<Json::CharReader> reader(Json::CharReaderBuilder().newCharReader());
    Json::Value orders;
    std::string problem;
    if (!reader->parse(text.data(), text.data() + text.size(), &orders, &problem)) {
        std::cerr << problem;
        return 1;
    }
    Json::Value customers;
    for (const Json::Value &order : orders) {
        Json::Value &customer = customers[order["customer"]["name"].asString()];
        customer["orders"].append(order);
        for (const Json::Value &item : order["items"]) {
            customer["cents"] =
                customer["cents"].asInt64() + item["cents"].asInt64() * item["quantity"].asInt64();
        }
    }
    std::cout << Json::writeString(Json::StreamWriterBuilder(), customers) << '\n';
}
