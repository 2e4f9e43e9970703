import "./serial_backend.ts";
import "./serial_plans.ts";
