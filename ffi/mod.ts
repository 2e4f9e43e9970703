/** Importing this binds every library. The worker does so first, and then gives up FFI. */
import "./libc.ts";
import "./kernel32.ts";
import "./descriptor.ts";
import "./paths.ts";
import "./serialport.ts";
import "./socketcan.ts";
import "./tty.ts";
