# Makes Date ask src/local_time.rs for the zone's offset, since wasi-libc knows only UTC. The builder, which has no such
# function, links the weak one. Offsets are in seconds, as those of the 19th century need.
/^static int getTimezoneOffset(int64_t time) {$/i __attribute__((weak)) int scission_utc_offset(int64_t time, bool is_local) { return 0; }
/^static int getTimezoneOffset(int64_t time) {$/a return -scission_utc_offset(time, false) / 60;
/^            tz = -getTimezoneOffset(d);$/c tz = scission_utc_offset(d, false);
/^            d += tz \* 60000;$/c d += tz * 1000; tz /= 60;
/^        tv += getTimezoneOffset(ti) \* 60000;$/c tv -= scission_utc_offset(ti, true) * 1000.0;
