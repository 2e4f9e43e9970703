import "./serial_backend.ts";
