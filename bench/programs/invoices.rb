# Loads orders from JSON and renders an HTML invoice for each customer from a template.
require "erb"
require "json"

class Invoice
  include ERB::Util

  ERB.new(<<~HTML, trim_mode: "-").def_method(self, "render(name, orders)")
    <h1>Invoice for <%= h name %></h1>
    <%- orders.sort_by { |order| order.values_at("date", "id") }.each do |order| -%>
    <h2>Order <%= order["id"] %> of <%= order["date"] %></h2>
    <p><%= h order["note"].capitalize %></p>
    <table data-customer="<%= h order["customer"].to_json %>">
    <%= order["items"].map { |item| row(item) }.join("\n") %>
    </table>
    <%- end -%>
  HTML

  def row(item)
    item = item.merge("total" => item["quantity"] * item["cents"])
    cells = item.map { |key, value| %(<td class="item-#{key} column">#{h value}</td>) }
    "<tr>#{cells.join}</tr>"
  end
end

orders = JSON.parse(File.read(ARGV.fetch(0)))
orders.group_by { |order| order["customer"]["name"] }.sort.each do |name, own|
  puts Invoice.new.render(name, own)
end
