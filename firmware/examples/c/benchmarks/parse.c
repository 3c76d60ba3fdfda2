// Parsing: a recursive-descent calculator over generated text, with division.
#include "benchmark.h"

static char text[8192];
static const char *at;

static char *generate(char *p, int depth) {
    if (depth == 0 || random_word() % 8 == 0) {
        for (int digits = 1 + random_word() % 5; digits--;) *p++ = '1' + random_word() % 9;
        return p;
    }
    *p++ = '(';
    p = generate(p, depth - 1);
    *p++ = ' ', *p++ = "+-*/%"[random_word() % 5], *p++ = ' ';
    p = generate(p, depth - 1);
    *p++ = ')';
    return p;
}

static uint32_t sum(void);

static char peek(void) {
    while (*at == ' ') at++;
    return *at;
}

static uint32_t atom(void) {
    uint32_t value = 0;
    if (peek() == '(') {
        at++, value = sum(), at++;
        return value;
    }
    while (*at >= '0' && *at <= '9') value = 10 * value + (*at++ - '0');
    return value;
}

static uint32_t product(void) {
    for (uint32_t value = atom();;) {
        switch (peek()) {
        case '*': at++, value *= atom(); break;
        case '/': at++, value /= atom() | 1; break;
        case '%': at++, value %= atom() | 1; break;
        default: return value;
        }
    }
}

static uint32_t sum(void) {
    uint32_t value = product();
    for (char op; (op = peek()) == '+' || op == '-';) at++, value += op == '+' ? product() : -product();
    return value;
}

static uint32_t work(void) {
    uint32_t hash = 0;
    for (int round = 0; round < 30000; round++) {
        if (round % 16 == 0) *generate(text, 9) = 0;
        at = text;
        hash = mix(hash, sum());
    }
    return hash;
}
