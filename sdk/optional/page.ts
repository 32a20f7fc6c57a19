export { startPageControl } from "../page/control.js";
