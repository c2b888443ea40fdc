namespace shop {
template <typename Item> struct Basket {
    __attribute__((noinline)) static void visit(void (*work)()) {
        work();
        __asm__ volatile("nop");
    }
};
} // namespace shop

extern "C" void call_back(void (*work)()) {
    shop::Basket<int>::visit(work);
    __asm__ volatile("nop");
}
