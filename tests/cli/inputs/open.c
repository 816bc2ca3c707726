void elsewhere(void);

int main(void) {
    elsewhere();
    return 0;
}
