/* glibc's headers serve both widths, and ask for this file of the 32-bit toolchain. It declares nothing. */
