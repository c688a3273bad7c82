"""Four model-written examples in the manner of MATH-500, which has no training split."""

MATH500 = (
    {
        "problem": "The roots of $x^2 - 7x + 5 = 0$ are $r$ and $s$. Find $\\frac1r + \\frac1s$.",
        "solution": "By Vieta's formulas, $r + s = 7$ and $rs = 5$. "
        "So $\\frac1r + \\frac1s = \\frac{r + s}{rs} = \\frac{7}{5}$.",
        "answer": "\\frac{7}{5}",
    },
    {
        "problem": "How many three-digit numbers have three different digits, all of them odd?",
        "solution": "There are 5 odd digits. That leaves 5 choices for the first digit, 4 for the "
        "second and 3 for the third, and $5 \\cdot 4 \\cdot 3 = 60$.",
        "answer": "60",
    },
    {
        "problem": "A square has area 14. How long is its diagonal?",
        "solution": "If the side is $s$, then $s^2 = 14$. By Pythagoras, the diagonal is "
        "$\\sqrt{2s^2} = \\sqrt{28} = 2\\sqrt{7}$.",
        "answer": "2\\sqrt{7}",
    },
    {
        "problem": "What is the remainder when $3^{47}$ is divided by 11?",
        "solution": "Since $3^5 = 243 = 22 \\cdot 11 + 1$, we have $3^5 \\equiv 1 \\pmod{11}$. "
        "So $3^{47} = (3^5)^9 \\cdot 3^2 \\equiv 9 \\pmod{11}$.",
        "answer": "9",
    },
)
