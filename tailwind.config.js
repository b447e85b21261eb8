// The colours are named by their job. static/src/app.css gives each its light and dark value.
const roles = ["canvas", "surface", "sunken", "line", "edge", "ink", "muted", "accent", "good", "warn", "bad"];

/** @type {import("tailwindcss").Config} */
module.exports = {
  content: { relative: true, files: ["./views/**/*.templ"] },
  theme: {
    extend: {
      colors: Object.fromEntries(roles.map((role) => [role, `var(--${role})`])),
      fontFamily: {
        sans: ["Inter", "ui-sans-serif", "system-ui", "-apple-system", "Segoe UI", "Roboto", "sans-serif"],
      },
    },
  },
};
