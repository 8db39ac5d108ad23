import typescript from "typescript-eslint";
import shared from "../../eslint.config.mjs";

export default [...shared, ...typescript.configs.strict];
